package files

import (
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/korean"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/traditionalchinese"

	"github.com/deputy/deputy/internal/api"
	tk "github.com/deputy/deputy/internal/testkit"
)

func TestAnEditNeverMixesEncodings(t *testing.T) {
	const notKnown, thin, rivalled = "not recognised", "too little common Chinese", "may be Chinese in GBK"
	gbk, utf := simplifiedchinese.GBK, encoding.Nop
	for _, c := range []struct {
		codec                     encoding.Encoding
		comment, shownAs, refusal string
	}{
		{charmap.ISO8859_1, "Configuração", "unknown", notKnown},
		{charmap.ISO8859_1, "CONFIGURAÇÃO", "unknown", notKnown},
		{charmap.Windows1251, "Привет", "unknown", notKnown},
		{charmap.Windows1251, "ОШИБКА ЧТЕНИЯ", "unknown", notKnown},
		{charmap.Windows1251, "ОШИБКА", "GBK", thin},
		{korean.EUCKR, "설정 파일을 읽고 서버를 시작합니다", "unknown", notKnown},
		{korean.EUCKR, "설정 파일", "GBK", thin},
		{japanese.EUCJP, "設定を読み込む", "unknown", notKnown},
		{japanese.EUCJP, "環境設定", "GBK", thin},
		{japanese.ShiftJIS, "設定を読み込む", "unknown", notKnown},
		{traditionalchinese.Big5, "計算訂單的總價", "unknown", notKnown},
		{gbk, "你好", "GBK", thin},
		{gbk, "状态", "UTF-8", rivalled},
		{gbk, "目录", "UTF-8", rivalled},
		{gbk, "系统状态", "GBK", ""},
		{gbk, "系统状态中", "GBK", ""},
		{gbk, "调用API，返回用户的订单。", "GBK", ""},
		{utf, "系统状态", "UTF-8", ""},
		{utf, "Configuração, café à © 20°", "UTF-8", ""},
		{utf, "© σ² ±µΩ", "UTF-8", ""},
		{utf, "же ладно", "UTF-8", ""},
		{utf, "żaba šest", "UTF-8", ""},
	} {
		t.Run(c.comment, func(t *testing.T) {
			stored := func(last string) string {
				data, err := c.codec.NewEncoder().String("# " + c.comment + "\n" + last + "\n")
				tk.Check(t, err)
				return data
			}
			r := newRoot(t, tk.Files{"f": stored("x = 1")})
			tk.Equal(t, "the encoding", read(t, r, api.ReadFileRequest{Path: "f"}).Encoding, c.shownAs)
			addition := "计数"
			if c.refusal != "" {
				_, err := r.Plan(t.Context(), swap("f", "x = 1", addition))
				refused(t, err, api.InvalidArgument, c.refusal, "convert it to UTF-8")
				addition = "x = 2"
			}
			edit(t, r, swap("f", "x = 1", addition))
			tk.Equal(t, "the file", tk.Read(t, r.Dir, "f"), stored(addition))
		})
	}
}

func TestChineseReplacesChineseInAShortGBKFile(t *testing.T) {
	r := newRoot(t, tk.Files{"f": "\xc4\xe3\xba\xc3\n"})
	edit(t, r, swap("f", "你好", "再见"))
	tk.Equal(t, "the file", tk.Read(t, r.Dir, "f"), "\xd4\xd9\xbc\xfb\n")
}

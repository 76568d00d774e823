package round

import (
	"github.com/deputy/deputy/internal/facts"
	"github.com/deputy/deputy/internal/fsutil"
)

// AddFindings gives a folder of format 1, which has only lists of files and omissions, its FindingsFile.
func (d Dir) AddFindings() error {
	if fsutil.Exists(d.Path(FindingsFile)) {
		return nil
	}
	var findings []facts.Finding
	for record, err := range Records[facts.File](d.Path(WholeDiff.Index), 0) {
		if err != nil {
			return err
		}
		findings = append(findings, facts.Finding{File: &record.Item})
	}
	for record, err := range Records[facts.Omission](d.Path("omitted.jsonl"), 0) {
		if err != nil {
			return err
		}
		findings = append(findings, facts.Finding{Omission: &record.Item})
	}
	return WriteRecords(d.Path(FindingsFile), findings)
}

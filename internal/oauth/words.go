package oauth

import (
	"golang.org/x/text/language"

	"github.com/deputy/deputy/internal/api"
)

// words are the consent page's text in one language.
type words struct {
	Language                                    string
	Title, Failed                               string
	Client, Unnamed, Unverified, Returns, Local string
	Warning, CodeHelp, Code                     string
	Role                                        string
	Roles                                       []roleWords
	Projects, AllProjects, ProjectsHelp         string
	Name, NameHelp                              string
	Continue, Allow, Deny                       string
	WrongCode, TooLate                          string
	NoRole, NoProjects, BadName, NameTaken      string
	UnknownClient, WrongRedirect, CrossOrigin   string
	BadRequest, GoBack                          string
}

type roleWords struct {
	Role       api.Role
	Title, Can string
}

// wordsFor picks by an Accept-Language header.
func wordsFor(accepted string) *words {
	const enough = 256
	tags, _, _ := language.ParseAcceptLanguage(accepted[:min(len(accepted), enough)]) // a bad one asks for nothing
	for _, tag := range tags {
		switch base, _, _ := tag.Raw(); base.String() {
		case "zh":
			return &chinese
		case "en":
			return &english
		}
	}
	return &english
}

var english = words{
	Language: "en", Title: "Let this app use deputy?", Failed: "This app cannot sign in",
	Client: "App", Unnamed: "No name", Unverified: "Its own name for itself; not verified.",
	Returns: "Access goes to", Local: "A program on the device you are using.",
	Warning:  "Go on only if you have just started connecting it yourself. If someone sent you this link, deny.",
	CodeHelp: "To get a code, run this on the machine that deputy is on:", Code: "Code",
	Role: "What may it do?",
	Roles: []roleWords{
		{api.Reviewer, "Review", "Reads projects and runs, and gives plans and verdicts. Cannot edit files or start anything."},
		{api.Executor, "Execute", "For a local agent. Reads, and opens and verifies its own external runs; their checks run as you."},
		{api.Dispatcher, "Everything", "Starts agents, edits files and applies changes. Can run any code as you."},
	},
	Projects: "In which projects?", AllProjects: "All projects, also those added later",
	ProjectsHelp: "It will not see the others. Code that it runs can still reach all your files.",
	Name:         "Name", NameHelp: "Shown in the history of runs. To end its access:",
	Continue: "Continue", Allow: "Allow", Deny: "Deny",
	WrongCode:     "That code is wrong, used or expired. Check it, or get a new one: a code lasts 10 minutes and 5 attempts.",
	TooLate:       "This page has expired, or deputy has restarted. Enter a new code.",
	NoRole:        "Choose what it may do.",
	NoProjects:    "Choose either some of the projects below, or all projects.",
	BadName:       "Give it a short name on one line, such as chatgpt.",
	NameTaken:     "Another token has this name. Choose another, or revoke that one first.",
	UnknownClient: "The link names no registered app (client_id). Remove the connection in the app, and add it again.",
	WrongRedirect: "The link would return to an address that the app did not register (redirect_uri). Remove the connection in the app, and add it again.",
	CrossOrigin:   "This form was sent from another site, and was ignored. Start again from the app.",
	BadRequest:    "The app's request has a mistake. Go back only if you have just started connecting it yourself.",
	GoBack:        "Go back to",
}

var chinese = words{
	Language: "zh-Hans", Title: "允许此应用使用 deputy？", Failed: "此应用无法登录",
	Client: "应用", Unnamed: "未命名", Unverified: "名称由应用自行填写，未经验证。",
	Returns: "授权给", Local: "你当前设备上的一个程序。",
	Warning:  "仅当这次连接是你本人刚刚发起的才继续。如果链接是别人发来的，请拒绝。",
	CodeHelp: "在运行 deputy 的机器上执行以下命令，获取验证码：", Code: "验证码",
	Role: "允许它做什么？",
	Roles: []roleWords{
		{api.Reviewer, "审查", "读取项目和任务，给出计划和审查结论。不能修改文件，也不能启动任何任务。"},
		{api.Executor, "执行", "供本地智能体使用。可读取，并创建和验证自己的外部任务；其中的检查命令以你的身份运行。"},
		{api.Dispatcher, "全部权限", "启动智能体、修改文件、应用改动。能以你的身份运行任意代码。"},
	},
	Projects: "可以访问哪些项目？", AllProjects: "所有项目，包括以后添加的",
	ProjectsHelp: "它看不到其他项目，但它运行的代码仍能访问你的所有文件。",
	Name:         "名称", NameHelp: "会显示在任务历史中。如需撤销授权：",
	Continue: "继续", Allow: "允许", Deny: "拒绝",
	WrongCode:     "验证码有误、已使用或已过期。请核对或重新获取：每个验证码 10 分钟内有效，最多可试 5 次。",
	TooLate:       "页面已过期，或 deputy 已重启。请输入新的验证码。",
	NoRole:        "请选择允许它做什么。",
	NoProjects:    "请勾选下面的部分项目，或只勾选“所有项目”。",
	BadName:       "请填写一个简短的单行名称，例如 chatgpt。",
	NameTaken:     "已有令牌使用此名称。请换一个，或先撤销那个令牌。",
	UnknownClient: "链接中没有已注册的应用（client_id）。请在应用中删除此连接，然后重新添加。",
	WrongRedirect: "链接的返回地址不是该应用注册的地址（redirect_uri）。请在应用中删除此连接，然后重新添加。",
	CrossOrigin:   "此表单来自其他网站，已被忽略。请回到应用重新开始。",
	BadRequest:    "应用的请求有误。仅当这次连接是你本人刚刚发起的才返回。",
	GoBack:        "返回",
}

package project

import (
	"strings"
	"sync"
)

// Most skills are described in English, which shares no character with a Chinese task.
// Each entry is Chinese words, simplified and traditional, and the English that they stand for.
const glossaryText = `
测试 測試 单测=test|单元 單元=unit|集成 整合=integration|端到端=e2e|覆盖率 覆蓋率=coverage|模拟 模擬=mock|基准=benchmark|压测=load benchmark
部署 佈署=deploy|上线 上線=deploy release|发布 發布 发版=release publish|回滚 回滾=rollback|版本=version|升级 升級=upgrade|更新=update
构建 構建 建置=build|编译 編譯=compile build|打包=package bundle|流水线=pipeline ci|持续集成=ci|容器=container docker|镜像 鏡像=image docker|集群 叢集=cluster kubernetes
生产 線上 线上=production|环境 環境=environment|配置 设置 設定=config configuration setting|安装 安裝=install|依赖 依賴=dependency|脚本 腳本=script|命令行=cli
数据库 資料庫 數據庫=database sql|迁移 遷移=migration|表结构=schema|字段 欄位=column field|索引=index|查询 查詢=query|事务=transaction|缓存 快取=cache|备份 備份=backup|恢复=restore
数据 資料 數據=data|分析=analysis analyze|统计 統計=statistics|报表 報表 报告 報告=report|图表 圖表=chart|可视化=visualization chart|导出 匯出=export|导入 匯入=import|转换 轉換=convert|提取=extract|解析=parse
修复 修復=fix|调试 除錯 排查=debug|错误 錯誤 报错=error bug|缺陷=bug|崩溃=crash|异常=exception error|失败 失敗=fail failure|故障 事故=incident outage|超时=timeout|不稳定=flaky
重构 重構=refactor|审查 審查 评审 审核=review|代码 程式碼=code|规范 規範=convention style|格式=format|静态检查=lint|类型 型別=type|清理=cleanup|简化=simplify
提交=commit|分支=branch|合并 合併=merge|冲突 衝突=conflict|变基=rebase|仓库=repository|拉取请求 合并请求=pull request pr|工单=issue ticket|更新日志 变更日志=changelog
文档 文檔=documentation docs document|文件 檔案=file|注释 註解=comment|翻译 翻譯=translate|国际化 多语言=i18n internationalization|本地化=localization|总结 摘要=summary summarize|写作 撰写=write
性能 效能=performance|优化 優化=optimize|内存 記憶體=memory|泄漏 泄露=leak|延迟=latency|并发=concurrency|异步=async|日志 日誌=log|监控 監控=monitor|告警 报警=alert|指标=metric|追踪=trace
安全=security|漏洞=vulnerability|审计=audit|登录 登入 登陆=login auth authentication|认证 鉴权=auth authentication|授权 权限 權限=authorization permission|密码 密碼=password|密钥=secret key|加密=encrypt|证书=certificate|注册=signup register
前端=frontend|后端 後端=backend|接口=api endpoint|界面 介面=ui interface|页面 頁面 网页 網頁=page web|网站 網站=website|组件 元件=component|样式 樣式=style css|布局=layout|按钮 按鈕=button|表单 表單=form
动画 動畫=animation|主题=theme|颜色=color|字体=font|图标=icon|响应式=responsive|无障碍=accessibility|路由=route|浏览器 瀏覽器=browser|截图 截圖=screenshot|爬虫 抓取=scrape crawl|移动端 手机=mobile|安卓=android|小程序=miniprogram|微信=wechat
设计 設計=design|架构 架構=architecture|计划 规划 計畫=plan|需求=requirement spec|流程图 架构图=diagram|模板=template|插件=plugin|技能=skill|提示词=prompt|模型=model|训练 訓練=train|评测 评估=evaluate eval|智能体=agent
服务器 伺服器=server|服务 服務=service|网络 網路=network|域名=domain dns|队列=queue|消息=message|通知=notification|邮件 郵件=email|短信=sms|定时=schedule cron|搜索 搜尋=search|上传=upload|下载=download|存储=storage|校验 验证 驗證=validate verify
支付 付款=payment|退款=refund|订单 訂單=order|发票=invoice|账单 计费=billing|订阅=subscription|购物车=cart|结账=checkout|库存=inventory|价格=price|用户 使用者=user|客户=customer
表格=spreadsheet table excel|幻灯片 演示文稿 簡報=slide presentation pptx|图片 圖片 图像=image|视频 影片=video|音频 语音=audio|生成=generate|创建 新建=create|删除 刪除=delete|自动化=automation
`

const longestGlossaryWord = 4

var glossary = sync.OnceValue(func() map[string][]string {
	english := map[string][]string{}
	for entry := range strings.FieldsFuncSeq(glossaryText, func(r rune) bool { return r == '|' || r == '\n' }) {
		words, meaning, _ := strings.Cut(entry, "=")
		for word := range strings.FieldsSeq(words) {
			english[word] = strings.Fields(meaning)
		}
	}
	return english
})

// translate returns the English for the words in a run of Chinese, taking the longest word at each place.
func translate(run []rune) (english []string) {
	for len(run) > 0 {
		size := min(len(run), longestGlossaryWord)
		for size > 1 && glossary()[string(run[:size])] == nil {
			size--
		}
		english, run = append(english, glossary()[string(run[:size])]...), run[size:]
	}
	return english
}

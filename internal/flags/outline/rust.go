package outline

func parseRust(c *code) (file File) {
	var isTest bool
	var skips []Mark
	for i := 0; i < len(c.tokens); i++ {
		switch {
		case c.is(i, "#", "["):
			attribute := c.inside(i + 1)
			isTest = isTest || (!c.is(i+2, "cfg") && c.find(attribute, "test rstest test_case") < attribute.to)
			if among(c.text(i+2), "ignore should_panic") || (c.is(i+2, "cfg") && !c.is(i+4, "test")) {
				skips = append(skips, c.mark(span{i, attribute.to + 1}))
			}
			i = attribute.to
		case c.is(i, "fn"):
			open := c.find(span{i, len(c.tokens)}, "{ ;")
			f := &Func{Name: c.text(i + 1), Leaf: c.text(i + 1), Line: c.at(i).line}
			body := c.inside(open)
			c.rustAssertions(f, body)
			c.finish(f, body)
			if isTest {
				f.Skips, file.Tests = skips, append(file.Tests, f)
			}
			isTest, skips, i = false, nil, c.skip(open)-1
		case among(c.text(i), "; {"):
			isTest, skips = false, nil
		}
	}
	return file
}

func (c *code) rustAssertions(f *Func, body span) {
	for i := body.from; i < body.to; i++ {
		if c.at(i).kind == name && c.is(i+1, "(") {
			c.call(f, i)
		}
		if !c.is(i+1, "!", "(") || !checkerName().MatchString(c.text(i)) {
			continue
		}
		args, strength := c.args(i+2), Loose
		if c.is(i, "assert") && len(args) > 0 {
			strength, _ = c.condition(args[0])
		} else if !c.is(i, "assert_ne") {
			strength = c.comparison(args)
		}
		c.assert(f, span{i, c.skip(i + 2)}, strength, 0, true)
	}
}

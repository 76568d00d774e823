package testreport

import (
	"path/filepath"
	"strings"

	"github.com/deputy/deputy/internal/lazy"
)

// maxTasks is the most tasks of pnpm or Turborepo whose output is told apart.
const maxTasks = 1000

// A reader understands the output of one tool.
type reader interface {
	// read reports whether the line is its tool's, and so is no other reader's business.
	read(line string) (claimed bool)
	// end says that no more lines will come.
	end()
}

// stream offers the lines of one sequence of programs to all readers.
type stream struct {
	readers []reader
	last    reader // claimed the line before, so it has the first say
}

func newStream(s site) *stream {
	problems := &problemReader{site: s}
	return &stream{readers: []reader{
		newGoReader(s, problems), &pytestReader{site: s}, &unittestReader{site: s}, &cargoReader{site: s},
		&vitestReader{site: s}, &jestReader{site: s}, &tapReader{site: s}, &specReader{site: s}, problems,
	}}
}

func (s *stream) read(line string) {
	asked := s.last
	if asked != nil && asked.read(line) {
		return
	}
	s.last = nil
	for _, r := range s.readers {
		if r != asked && r.read(line) {
			s.last = r
			return
		}
	}
}

// output sorts out the interleaved lines of tasks that run side by side, each under its label.
type output struct {
	site    site
	streams []*stream // the first has the lines without a label
	tasks   map[string]*stream
}

func newOutput(s site) *output {
	return &output{site: s, streams: []*stream{newStream(s)}, tasks: map[string]*stream{}}
}

var (
	pnpmTaskStart  = lazy.Regexp(`^(([\w.@/-]+) [\w:-]+)\$ `)
	turboTaskStart = lazy.Regexp(`^(\S+:\S+): cache (?:miss|hit|bypass)`)
)

func (o *output) read(line string) {
	if len(o.tasks) > 0 {
		label, rest, _ := strings.Cut(line, ": ")
		if task := o.tasks[strings.TrimSuffix(label, ":")]; task != nil {
			task.read(rest)
			return
		}
	}
	if strings.Contains(line, "$ ") {
		if m := pnpmTaskStart().FindStringSubmatch(line); m != nil {
			o.startTask(m[1], m[2])
		}
	} else if strings.Contains(line, ": cache ") {
		if m := turboTaskStart().FindStringSubmatch(line); m != nil {
			o.startTask(m[1], ".")
		}
	}
	if strings.Contains(line, "ERR_PNPM_RECURSIVE_RUN_FIRST_FAIL") {
		o.site.tasksCutShort = true
	}
	o.streams[0].read(line)
}

func (o *output) startTask(label, dir string) {
	if o.tasks[label] == nil && len(o.tasks) < maxTasks {
		o.tasks[label] = newStream(o.site.in(filepath.Join(o.site.dir, dir)))
		o.streams = append(o.streams, o.tasks[label])
	}
}

func (o *output) end() {
	for _, s := range o.streams {
		for _, r := range s.readers {
			r.end()
		}
	}
}

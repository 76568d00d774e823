version: "2"
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - durationcheck
    - errorlint
    - gocritic
    - intrange
    - misspell
    - modernize
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - wastedassign
  settings:
    errcheck:
      # Where data was written, the code checks Close or Sync itself.
      exclude-functions:
        - (*os.File).Close
        - (*os.Root).Close
        - (*github.com/deputy/deputy/internal/logfile.Log).Close
        - (*github.com/deputy/deputy/internal/logfile.Writer).Close
        - (io.Closer).Close
        - (net.Listener).Close
        - (*net/http.Server).Close
        - (*os.Process).Release
        - fmt.Fprint
        - fmt.Fprintln
        - os.Remove
        - os.RemoveAll
    misspell:
      ignore-rules: [cancelled]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0

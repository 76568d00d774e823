package main

import (
	"archive/zip"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/deputy/deputy/internal/fsutil"
	"github.com/deputy/deputy/internal/home"
	"github.com/deputy/deputy/internal/terminal"
	"github.com/deputy/deputy/internal/text"
	"github.com/deputy/deputy/runners"
	"github.com/deputy/deputy/skill"
)

func (a *app) skillCommand() *cobra.Command {
	var target string
	var force bool
	cmd := &cobra.Command{
		Use: "skill [FILE]", Short: "Write the Skill as a zip for ChatGPT, or install it for a local agent", Args: takes(0, 1),
		Long:    "Write the Skill that teaches a model to use deputy. FILE may be a folder, or - for standard output; the default is " + skill.Name + ".zip.",
		Example: "  deputy skill\n  deputy skill --install codex\n  deputy skill --install .agents/skills",
		RunE: func(_ *cobra.Command, args []string) error {
			switch {
			case target != "" && len(args) > 0:
				return misusef("there is both a file and --install; give one of them")
			case target != "":
				return a.installSkill(target, force)
			}
			return a.zipSkill(append(args, ".")[0], force)
		},
	}
	cmd.Flags().StringVar(&target, "install", "", "install it for an `agent` ("+strings.Join(runners.CLIs(), ", ")+"), or into a folder of skills")
	cmd.Flags().BoolVar(&force, "force", false, "replace files that differ, as after an upgrade")
	complete(cmd, "install", fixed(runners.CLIs()))
	return cmd
}

func (a *app) zipSkill(file string, force bool) error {
	var packed bytes.Buffer
	if err := writeSkillZip(&packed); err != nil {
		return err
	}
	if file == "-" {
		if terminal.IsTerminal(os.Stdout) {
			return misusef("a zip is not text; name a file, or pipe it")
		}
		_, err := packed.WriteTo(os.Stdout)
		return err
	}
	if info, err := os.Stat(file); err == nil && info.IsDir() {
		file = filepath.Join(file, skill.Name+".zip")
	}
	if err := placeFiles(map[string][]byte{file: packed.Bytes()}, force); err != nil {
		return err
	}
	a.out.Say("Wrote %s. Upload it on ChatGPT's Skills page.", file)
	return nil
}

func writeSkillZip(w io.Writer) error {
	archive := zip.NewWriter(w)
	err := eachSkillFile(func(name string, content []byte) error {
		header := &zip.FileHeader{Name: name, Method: zip.Deflate, Modified: zipTime}
		header.SetMode(0o644)
		entry, err := archive.CreateHeader(header)
		if err == nil {
			_, err = entry.Write(content)
		}
		return err
	})
	return errors.Join(err, archive.Close())
}

// zipTime is fixed, so that the same Skill gives the same zip.
var zipTime = time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC)

func (a *app) installSkill(target string, force bool) error {
	dir, err := skillsFolder(target)
	if err != nil {
		return err
	}
	files := map[string][]byte{}
	err = eachSkillFile(func(name string, content []byte) error {
		files[filepath.Join(dir, name)] = content
		return nil
	})
	if err := cmp.Or(err, placeFiles(files, force)); err != nil {
		return err
	}
	a.out.Say("Installed %s. A new session of the agent will find it.", filepath.Join(dir, skill.Name))
	return nil
}

// skillsFolder returns where an agent looks for the user's own skills.
func skillsFolder(target string) (string, error) {
	switch info, err := os.Stat(target); {
	case target == "codex":
		return home.ExpandTilde("~/.agents/skills"), nil
	case target == "claude":
		return filepath.Join(cmp.Or(os.Getenv("CLAUDE_CONFIG_DIR"), home.ExpandTilde("~/.claude")), "skills"), nil
	case target == "opencode":
		return filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), home.ExpandTilde("~/.config")), "opencode", "skills"), nil
	case strings.Contains(target, "/"), err == nil && info.IsDir():
		return home.ExpandTilde(target), nil
	}
	return "", misusef("there is no agent or folder %s; %s", text.Quote(target), text.Choices(target, runners.CLIs()))
}

func eachSkillFile(use func(name string, content []byte) error) error {
	return fs.WalkDir(skill.Files(), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := fs.ReadFile(skill.Files(), name)
		if err != nil {
			return err
		}
		return use(name, content)
	})
}

// placeFiles writes none of the files if one would replace something different, which may be the user's own edit.
func placeFiles(files map[string][]byte, force bool) error {
	for file, content := range files {
		if old, err := os.ReadFile(file); err == nil && !bytes.Equal(old, content) && !force {
			return misusef("%s exists, and is from another version or was edited; add --force to replace it", file)
		}
	}
	for file, content := range files {
		if err := cmp.Or(os.MkdirAll(filepath.Dir(file), 0o755), fsutil.Write(file, content), os.Chmod(file, 0o644)); err != nil {
			return fmt.Errorf("cannot write the Skill: %w", err)
		}
	}
	return nil
}

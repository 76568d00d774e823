package view

import (
	"cmp"
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/BurntSushi/toml"

	"github.com/deputy/deputy/internal/environ"
	"github.com/deputy/deputy/internal/fsutil"
	"github.com/deputy/deputy/internal/sandbox"
)

// Cargo's products take long to build, and it trusts them by their times. So a view has to know where they are.

const cargoManifest = "Cargo.toml"

// cargoPackages returns the folders, from the top, where the project's commands may find a manifest.
func (v *View) cargoPackages() (folders []string) {
	dir := filepath.Clean(v.w.Subdir())
	below, _ := fs.Glob(os.DirFS(v.inFiles(dir)), "*/Cargo.lock") // the glob is valid
	for _, lock := range below {
		folders = append(folders, filepath.Join(dir, filepath.Dir(lock)))
	}
	for _, folder := range slices.Compact([]string{".", dir}) {
		if fsutil.Exists(v.inFiles(filepath.Join(folder, cargoManifest))) {
			folders = append(folders, folder)
		}
	}
	return folders
}

func (v *View) usesCargo() bool {
	if v.Learnt {
		return slices.Contains(v.Uses, cargoManifest)
	}
	return len(v.cargoPackages()) > 0
}

// buildFolders returns Cargo's target folder, if the project has it outside itself.
func (v *View) buildFolders(env environ.Env) []sandbox.Cache {
	if _, installed := env.LookPath("cargo"); !installed || !v.usesCargo() {
		return nil
	}
	dir := filepath.Join(v.w.Source, v.w.Subdir())
	target, byProject := cargoTarget(env, dir, v.w.Source)
	target = fsutil.RealPath(target)
	isCargos := fsutil.Exists(filepath.Join(target, "CACHEDIR.TAG")) || fsutil.Exists(filepath.Join(target, ".rustc_info.json"))
	if fsutil.Within(v.w.Source, target) || (byProject && !isCargos) { // a repository has no say in what is opened
		return nil
	}
	return []sandbox.Cache{{Path: target, Variables: []string{"CARGO_TARGET_DIR"}, UsedBy: []string{cargoManifest}}}
}

// cargoTarget returns where Cargo builds when it is run in dir, and whether it is the project that says so.
func cargoTarget(env environ.Env, dir, project string) (target string, byProject bool) {
	from := func(base, path string) string {
		if filepath.IsAbs(path) {
			return filepath.Clean(path)
		}
		return filepath.Join(base, path)
	}
	if named := cmp.Or(env["CARGO_TARGET_DIR"], env["CARGO_BUILD_TARGET_DIR"]); named != "" {
		return from(dir, named), false
	}
	var settings []string
	for at := dir; at != filepath.Dir(at); at = filepath.Dir(at) {
		settings = append(settings, filepath.Join(at, ".cargo"))
	}
	for _, folder := range append(settings, sandbox.CargoHome(env)) {
		for _, name := range []string{"config", "config.toml"} {
			if named := targetIn(filepath.Join(folder, name)); named != "" {
				return from(filepath.Dir(folder), named), fsutil.Within(project, folder)
			}
		}
	}
	return filepath.Join(dir, "target"), true // which may be a link
}

func targetIn(file string) string {
	var settings struct {
		Build struct {
			TargetDir string `toml:"target-dir"`
		} `toml:"build"`
	}
	if info, err := os.Stat(file); err == nil && info.Mode().IsRegular() && info.Size() < 1<<20 {
		_, _ = toml.DecodeFile(file, &settings) // Cargo reports a broken one
	}
	return settings.Build.TargetDir
}

// unbuiltTargets returns the places, from the top, of the target folders that the user does not have.
func (v *View) unbuiltTargets() (places []string) {
	for _, folder := range v.cargoPackages() {
		if place := filepath.Join(folder, "target"); !fsutil.Exists(filepath.Join(v.w.Source, place)) {
			places = append(places, place)
		}
	}
	return places
}

// bringKeptBuilds spares a project that the user never builds here a build from nothing.
func (f *furnishing) bringKeptBuilds(ctx context.Context) error {
	root := f.options.Kept.path(keptBuilds)
	if !fsutil.Exists(root) {
		return nil
	}
	lock, err := f.options.Kept.use()
	if err != nil {
		return err
	}
	defer lock.Close()
	for _, place := range f.unbuiltTargets() {
		if err := f.bring(ctx, root, place); err != nil {
			return err
		}
	}
	return nil
}

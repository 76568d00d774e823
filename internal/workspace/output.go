package workspace

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/deputy/deputy/internal/fsutil"
)

// What builds, tests and editors write, besides the generated folders.
var (
	// Source code has folders of these names too, so they count only at the top of a package.
	productFolders = wordSet(`dist build out output target bin obj`)
	scratchFolders = wordSet(`coverage tmp temp log logs cache`)

	// Tools of which deputy infers no install put packages there.
	vendorFolders = wordSet(`vendor Pods bower_components`)

	toolFolders = wordSet(`_build .nyc_output .tmp .cache
		venv .nox .eggs .hypothesis .next .nuxt .output .svelte-kit .astro .angular .turbo .vite .parcel-cache .yarn .pnpm-store
		storybook-static test-results playwright-report .gradle .dart_tool .build DerivedData .stack-work
		.zig-cache zig-out .terraform .bundle .direnv .idea .vs .git`)
	outputNames = wordSet(`.DS_Store Thumbs.db .coverage .eslintcache .stylelintcache .phpunit.result.cache
		coverage.xml coverage.txt coverage.html junit.xml lcov.info next-env.d.ts .pnp.cjs .pnp.loader.mjs`)
	outputTypes = wordSet(`.pyc .pyo .pyd .o .d .a .so .dylib .dll .exe .class .jar .test .out .prof .log .tmp .swp .pid
		.tsbuildinfo .map .wasm .tgz .whl .gcda .gcno .profraw`)

	manifests = strings.Fields(`package.json go.mod Cargo.toml pyproject.toml setup.py pom.xml build.gradle build.gradle.kts Makefile
		CMakeLists.txt meson.build composer.json Gemfile pubspec.yaml mix.exs *.csproj *.fsproj`)

	dependencyLists = wordSet(`package.json package-lock.json npm-shrinkwrap.json pnpm-lock.yaml yarn.lock bun.lock bun.lockb
		pyproject.toml uv.lock poetry.lock requirements.txt requirements-dev.txt
		composer.json composer.lock go.mod Gemfile Gemfile.lock Podfile Podfile.lock Cargo.lock bower.json`)

	// What tools keep among the dependencies whenever they run.
	cachesInDependencies = wordSet(`__pycache__ .cache .vite .vite-temp .vitest .tmp .astro .pnpm-workspace-state.json .pnpm-workspace-state-v1.json .lock`)
)

func wordSet(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

// IsBuildOutput reports whether a path from root is, or lies in, what tools are known to write.
func IsBuildOutput(root, place string) bool {
	for dir := range fsutil.FoldersAround(place) {
		name := path.Base(dir)
		if belongsToATool(name) {
			return true
		}
		if (productFolders[name] || scratchFolders[name]) && isPackage(root, path.Dir(path.Clean(dir))) {
			return true
		}
	}
	return hasOutputName(place)
}

func belongsToATool(folder string) bool {
	return toolFolders[folder] || vendorFolders[folder] || slices.Contains(generatedNames, folder) || path.Ext(folder) == ".egg-info"
}

func hasOutputName(file string) bool {
	name := path.Base(file)
	isLibrary := strings.HasSuffix(strings.TrimRight(name, ".0123456789"), ".so") // such as libz.so.1
	return outputNames[name] || outputTypes[path.Ext(name)] || isLibrary
}

func isPackage(root, dir string) bool {
	if dir == "." {
		return true
	}
	entries, _ := os.ReadDir(filepath.Join(root, dir)) // then it has no manifest
	return slices.ContainsFunc(entries, func(entry os.DirEntry) bool {
		return slices.ContainsFunc(manifests, func(glob string) bool { return doublestar.MatchUnvalidated(glob, entry.Name()) })
	})
}

// ProductFolder returns the outermost folder around a path that has a name such as dist, or "". A dependency has none.
func ProductFolder(place string) string {
	for dir := range fsutil.FoldersAround(place) {
		if name := path.Base(dir); productFolders[name] {
			return dir
		} else if belongsToATool(name) {
			break
		}
	}
	return ""
}

// HoldsDependencies reports whether packages are installed in a folder.
func HoldsDependencies(dir string) bool {
	return filepath.Base(dir) == "node_modules" || IsVendored(dir) || fsutil.Exists(filepath.Join(dir, "pyvenv.cfg")) || fsutil.Exists(filepath.Join(dir, "conda-meta"))
}

// DeclaresDependencies reports whether a change to a file may call for one in a dependency folder.
func DeclaresDependencies(file string) bool { return dependencyLists[path.Base(file)] }

// IsVendored reports whether a folder holds dependencies that only the owner's own setup can install.
func IsVendored(dir string) bool { return vendorFolders[filepath.Base(dir)] }

// InScratch reports whether a path is scratch, or lies in a folder that is.
func InScratch(place string) bool { return slices.ContainsFunc(strings.Split(place, "/"), IsScratch) }

// IsScratch reports whether a file or folder is a log or a tool's own cache, by its last name. No result rests on those.
func IsScratch(place string) bool {
	name := path.Base(place)
	return cachesInDependencies[name] || path.Ext(name) == ".log" || path.Ext(name) == ".pyc"
}

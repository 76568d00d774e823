package sandbox

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/deputy/deputy/internal/environ"
	"github.com/deputy/deputy/internal/fsutil"
)

// Cache is a folder of the user's that builds write to.
type Cache struct {
	Path string
	// Variables tell its tool of another place for it. One such as "OPTS=-Dpath=" takes that as an option.
	Variables []string
	// UsedBy are the names of files by which a project that needs it is known.
	// A cache without any is a folder of several tools, or holds settings as well.
	UsedBy []string
	// Referenced means that what is installed in a project refers to its path.
	Referenced bool
	// Without names an entry that leads to programs which run outside the sandbox.
	Without string
}

// rootsYarnCache is where Yarn 1 has it for root, whatever the home folder.
const rootsYarnCache = "/usr/local/share/.cache/yarn"

// Caches returns those that exist, and those of the installed tools. A folder comes before those inside it.
func Caches(env environ.Env) (caches []Cache) {
	add := func(tool string, cache Cache) {
		if !filepath.IsAbs(cache.Path) {
			return
		}
		if _, installed := env.LookPath(tool); installed || fsutil.Exists(cache.Path) {
			cache.Path, _, _ = follow(cache.Path)
			caches = append(caches, cache)
		}
	}
	inHome := func(name string) string { return filepath.Join(env["HOME"], name) }
	words := strings.Fields

	common := cacheHome(env)
	add("sh", Cache{Path: common, Variables: words("XDG_CACHE_HOME")})
	native := common
	if runtime.GOOS == "darwin" {
		native = inHome("Library/Caches")
		add("sh", Cache{Path: native})
		add("xcodebuild", Cache{Path: inHome("Library/Developer/Xcode/DerivedData")})
	}

	goFiles := words("go.mod")
	goPath, _, _ := strings.Cut(cmp.Or(env.GoSetting("GOPATH"), inHome("go")), ":")
	add("go", Cache{Path: filepath.Join(goPath, "pkg")})
	add("go", Cache{Path: cmp.Or(env.GoSetting("GOMODCACHE"), filepath.Join(goPath, "pkg/mod")), Variables: words("GOMODCACHE"), UsedBy: goFiles})
	add("go", Cache{Path: cmp.Or(env.GoSetting("GOCACHE"), filepath.Join(native, "go-build")), Variables: words("GOCACHE"), UsedBy: goFiles})
	add("golangci-lint", Cache{Path: filepath.Join(native, "golangci-lint"), Variables: words("GOLANGCI_LINT_CACHE"), UsedBy: goFiles})
	add("go", Cache{Path: env.GoSetting("GOTMPDIR"), Variables: words("GOTMPDIR")})

	nodeFiles := words("package.json")
	npm := cmp.Or(env["npm_config_cache"], env["NPM_CONFIG_CACHE"], npmSetting(env, "cache"), inHome(".npm"))
	add("npm", Cache{Path: npm, Variables: words("npm_config_cache NPM_CONFIG_CACHE"), UsedBy: nodeFiles})
	add("pnpm", Cache{Path: PnpmStore(env), Variables: PnpmStoreVariables, UsedBy: words("pnpm-lock.yaml"), Referenced: true})
	add("yarn", Cache{Path: cmp.Or(env["YARN_GLOBAL_FOLDER"], inHome(".yarn/berry")), Variables: words("YARN_GLOBAL_FOLDER"), UsedBy: words(".yarnrc.yml"), Referenced: true})
	yarn := filepath.Join(native, "yarn")
	if os.Getuid() == 0 && env["XDG_CACHE_HOME"] == "" && fsutil.Exists(rootsYarnCache) {
		yarn = rootsYarnCache
	}
	add("yarn", Cache{Path: cmp.Or(env["YARN_CACHE_FOLDER"], yarn), Variables: words("YARN_CACHE_FOLDER"), UsedBy: words("yarn.lock")})
	add("corepack", Cache{Path: cmp.Or(env["COREPACK_HOME"], filepath.Join(common, "node/corepack")), Variables: words("COREPACK_HOME"), UsedBy: nodeFiles})
	bun := cmp.Or(env["BUN_INSTALL_CACHE_DIR"], filepath.Join(cmp.Or(env["BUN_INSTALL"], inHome(".bun")), "install/cache"))
	add("bun", Cache{Path: bun, Variables: words("BUN_INSTALL_CACHE_DIR"), UsedBy: words("bun.lock bun.lockb")})

	pythonFiles := words("pyproject.toml setup.py requirements.txt")
	add("pip", Cache{Path: cmp.Or(env["PIP_CACHE_DIR"], filepath.Join(native, "pip")), Variables: words("PIP_CACHE_DIR"), UsedBy: pythonFiles})
	add("poetry", Cache{Path: cmp.Or(env["POETRY_CACHE_DIR"], filepath.Join(native, "pypoetry")), Variables: words("POETRY_CACHE_DIR"), UsedBy: words("poetry.lock"), Referenced: true})
	add("pre-commit", Cache{Path: filepath.Join(common, "pre-commit"), UsedBy: words(".pre-commit-config.yaml")})
	add("uv", Cache{Path: cmp.Or(env["UV_CACHE_DIR"], filepath.Join(common, "uv")), Variables: words("UV_CACHE_DIR"), UsedBy: pythonFiles})
	add("uv", Cache{Path: cmp.Or(env["UV_PYTHON_INSTALL_DIR"], filepath.Join(dataHome(env), "uv/python")), Variables: words("UV_PYTHON_INSTALL_DIR"), Referenced: true})

	cargo := CargoHome(env)
	add("cargo", Cache{Path: cargo, Variables: words("CARGO_HOME")})
	for _, part := range words("registry git") {
		add("cargo", Cache{Path: filepath.Join(cargo, part), UsedBy: words("Cargo.toml")})
	}

	gradle := cmp.Or(env["GRADLE_USER_HOME"], inHome(".gradle"))
	// The user's Gradle daemons would build the user's files, which they know by the same path.
	add("java", Cache{Path: gradle, Variables: words("GRADLE_USER_HOME"), Without: "daemon"})
	for _, part := range words("caches wrapper") {
		add("java", Cache{Path: filepath.Join(gradle, part), UsedBy: words("build.gradle build.gradle.kts")})
	}
	add("java", Cache{Path: inHome(".m2"), Without: ".mvnd"})
	add("java", Cache{Path: inHome(".m2/repository"), Variables: words("MAVEN_OPTS=-Dmaven.repo.local="), UsedBy: words("pom.xml")})

	add("dotnet", Cache{Path: cmp.Or(env["NUGET_PACKAGES"], inHome(".nuget/packages")), Variables: words("NUGET_PACKAGES"), Referenced: true})
	add("dotnet", Cache{Path: inHome(".local/share/NuGet")})
	add("dart", Cache{Path: cmp.Or(env["PUB_CACHE"], inHome(".pub-cache")), Variables: words("PUB_CACHE"), UsedBy: words("pubspec.yaml"), Referenced: true})
	return caches
}

// CacheFolders makes the caches that are missing, as a confined build could not, and returns all.
func CacheFolders(env environ.Env) (folders []string) {
	for _, cache := range Caches(env) {
		if os.MkdirAll(cache.Path, 0o700) == nil {
			folders = append(folders, cache.Path)
		}
	}
	return folders
}

func cacheHome(env environ.Env) string {
	return cmp.Or(env["XDG_CACHE_HOME"], filepath.Join(env["HOME"], ".cache"))
}

func dataHome(env environ.Env) string {
	return cmp.Or(env["XDG_DATA_HOME"], filepath.Join(env["HOME"], ".local/share"))
}

// CargoHome returns where Cargo has its settings and downloads.
func CargoHome(env environ.Env) string {
	return cmp.Or(env["CARGO_HOME"], filepath.Join(env["HOME"], ".cargo"))
}

// PnpmStoreVariables name the store, before pnpm 11 and since.
var PnpmStoreVariables = []string{"npm_config_store_dir", "pnpm_config_store_dir"}

// PnpmStore returns where pnpm has its packages.
func PnpmStore(env environ.Env) string {
	usual := filepath.Join(dataHome(env), "pnpm")
	if runtime.GOOS == "darwin" && env["XDG_DATA_HOME"] == "" {
		usual = filepath.Join(env["HOME"], "Library/pnpm")
	}
	return cmp.Or(env["pnpm_config_store_dir"], env["npm_config_store_dir"], npmSetting(env, "store-dir"), filepath.Join(cmp.Or(env["PNPM_HOME"], usual), "store"))
}

// npmSetting returns a path from the user's .npmrc.
func npmSetting(env environ.Env, key string) (path string) {
	saved, _ := os.ReadFile(cmp.Or(env["npm_config_userconfig"], env["NPM_CONFIG_USERCONFIG"], filepath.Join(env["HOME"], ".npmrc"))) // it is optional
	for line := range strings.Lines(string(saved)) {
		if name, value, _ := strings.Cut(line, "="); strings.TrimSpace(name) == key {
			path = strings.Trim(value, "\"' \t\r\n")
		}
	}
	if rest, inHome := strings.CutPrefix(path, "~/"); inHome {
		return filepath.Join(env["HOME"], rest)
	}
	return path
}

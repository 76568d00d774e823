# shellcheck shell=bash
# Installs the pinned development tools into a cache. Sourced by the other scripts.

golangci_lint_version=2.12.2
shellcheck_version=0.11.0
git_lfs_version=3.7.1
uv_version=0.12.21
poetry_version=2.5.1
bun_version=1.3.11
yarn_berry_version=4.19.0
pytest_version=9.1.1
pytest_xdist_version=3.8.0
ruff_version=0.16.9
mypy_version=2.3.0
rust_version=1.95.0
temporal_version=1.7.0
nodejs_version=22.22.3
pueue_version=4.0.3

tools=${XDG_CACHE_HOME:-$HOME/.cache}/deputy-dev
skipped=()

have() { command -v "$1" >/dev/null; }

# from_conda NAME VERSION [PACKAGE...] puts a conda-forge program on PATH, from the package NAME or $package. Fails where there is no micromamba.
from_conda() {
	local prefix=$tools/conda-$1-$2
	if [ ! -x "$prefix/bin/$1" ]; then
		have micromamba || return 1
		echo "Installing $1 $2" >&2
		rm -rf "$prefix"
		micromamba create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge "${package:-$1}=$2" "${@:3}" >&2 || return 1
	fi
	# Only the one program: a package can bring its own git or python along.
	mkdir -p "$tools/bin"
	ln -sf "$prefix/bin/$1" "$tools/bin/$1"
}

# Falls back on the system's version of a program: from_system PROGRAM [PACKAGE]
from_system() {
	have "$1" && return
	if have brew; then
		brew install "$1" >&2
	elif have apt-get && [ "$(id -u)" = 0 ]; then
		apt-get update -qq >&2 && apt-get install -y -qq --no-install-recommends "${2:-$1}" >&2
	fi
	have "$1"
}

need_git_lfs() { from_conda git-lfs $git_lfs_version || from_system git-lfs; }
need_uv() { from_conda uv $uv_version || from_system uv; }
need_poetry() { from_conda poetry $poetry_version || have poetry; }
need_bun() { from_conda bun $bun_version || have bun; }
need_systemd_analyze() { from_system systemd-analyze systemd; }
need_shellcheck() { from_conda shellcheck $shellcheck_version || from_system shellcheck; }
need_pytest() { from_conda pytest $pytest_version pytest-xdist=$pytest_xdist_version || have pytest; }
need_ruff() { from_conda ruff $ruff_version || have ruff; }
need_mypy() { from_conda mypy $mypy_version || have mypy; }
need_bubblewrap() { from_system bwrap bubblewrap; }
need_chromium() { from_system chromium; }
need_task_spooler() { from_system tsp task-spooler; }
need_pueue() { { from_conda pueue $pueue_version && PATH=$PATH:$tools/conda-pueue-$pueue_version/bin; } || have pueued; }
need_temporal() { have temporal || package=temporalio-cli from_conda temporal $temporal_version; }

# Puts Node.js 22 or newer on PATH as node22, so that node stays the machine's own.
need_node22() {
	local node=$tools/conda-nodejs-$nodejs_version/bin/node
	if have node && node -e 'process.exit(parseInt(process.versions.node) >= 22 ? 0 : 1)'; then
		node=$(node -p process.execPath)
	elif [ ! -x "$node" ]; then
		have micromamba || return 1
		echo "Installing Node.js $nodejs_version" >&2
		micromamba create --quiet --yes --prefix "${node%/bin/node}" --override-channels --channel conda-forge "nodejs=$nodejs_version" >&2 || return 1
	fi
	mkdir -p "$tools/bin"
	ln -sf "$node" "$tools/bin/node22"
}

# Puts Yarn 4 on PATH as yarn-berry, since yarn is Yarn 1.
need_yarn_berry() {
	local prefix=$tools/yarn-$yarn_berry_version
	if [ ! -x "$prefix/node_modules/.bin/yarn" ]; then
		have npm || return 1
		echo "Installing Yarn $yarn_berry_version" >&2
		npm install --prefix "$prefix" --ignore-scripts --no-audit --no-fund "@yarnpkg/cli-dist@$yarn_berry_version" >&2 || return 1
	fi
	mkdir -p "$tools/bin"
	ln -sf "$prefix/node_modules/.bin/yarn" "$tools/bin/yarn-berry"
}

need_cargo() {
	have cargo && return
	local prefix=$tools/conda-rust-$rust_version
	if [ ! -x "$prefix/bin/cargo" ]; then
		have micromamba || return 1
		echo "Installing Rust $rust_version" >&2
		micromamba create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge "rust=$rust_version" >&2 || return 1
	fi
	# The whole folder: cargo needs rustc, rustdoc and a linker.
	PATH=$PATH:$prefix/bin
}

need_golangci_lint() {
	from_conda golangci-lint $golangci_lint_version ||
		GOBIN=$tools/bin go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$golangci_lint_version
}

# Links e2e/node/node_modules to the packages of its lock file.
need_node_packages() {
	have npm || return 1
	local dir
	dir=$tools/node-$(git hash-object e2e/node/package-lock.json)
	if [ ! -e "$dir/installed" ]; then
		echo "Installing the agent CLIs, MCP clients and test runners" >&2
		mkdir -p "$dir/home"
		cp e2e/node/package.json e2e/node/package-lock.json "$dir"
		# Not "npm ci", which wants the lock file to list the binaries of every platform.
		(cd "$dir" && npm install --ignore-scripts --no-audit --no-fund >&2) || return 1
		# These scripts start the agents, which must not see this machine's variables or logins.
		(cd "$dir" && env -i HOME="$dir/home" PATH="$(dirname "$(node -p process.execPath)"):/usr/bin:/bin" \
			DISABLE_TELEMETRY=1 CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1 OPENCODE_DISABLE_AUTOUPDATE=1 OPENCODE_DISABLE_MODELS_FETCH=1 npm_config_offline=true \
			sh -c 'node node_modules/@anthropic-ai/claude-code/install.cjs && node node_modules/opencode-ai/postinstall.mjs' >&2) || return 1
		touch "$dir/installed"
	fi
	rm -rf e2e/node/node_modules
	ln -s "$dir/node_modules" e2e/node/node_modules
}

# What the tests need besides the tools of scripts/lint, so that the two can be installed side by side.
need_test_programs() {
	need_chromium || skip "the tests of the page, the card and signing in: they need chromium on PATH"
	need_temporal || skip "the tests of a fleet: they need the temporal command"
	need_node22 || skip "the MCP conformance suite: it needs Node.js 22 or newer"
	need_git_lfs || skip "the LFS tests: they need git-lfs"
	need_uv || skip "the test of a uv project: it needs uv"
	need_poetry || skip "the tests of a Poetry project: they need poetry"
	need_bun || skip "the tests of a Bun project: they need bun"
	need_yarn_berry || skip "the tests of a Yarn Berry project: they need npm"
	need_pytest || skip "the tests with the real pytest: it is not installed"
	need_ruff || skip "the test with the real ruff: it is not installed"
	need_mypy || skip "the test with the real mypy: it is not installed"
	need_cargo || skip "the tests with the real cargo: they need Rust"
	[ "$(uname)" != Linux ] || need_bubblewrap || skip "the tests of the sandbox: they need bubblewrap"
	[ "$(uname)" != Linux ] || need_systemd_analyze || skip "the test of the systemd unit: it needs systemd-analyze"
}

# Go's compiler, linker and linters spend a quarter of their time collecting garbage. Tests need no
# debug information, and no inlining in Temporal's large SDK. The standard library stays as the
# projects in the tests build it, so that they share it.
compile_quickly() {
	local flags=(github.com/...=-dwarf=false {go.temporal.io,google.golang.org}/...="-l -dwarf=false")
	GOFLAGS="$(go env GOFLAGS)$(printf " '-gcflags=%s'" "${flags[@]}")"
	export GOFLAGS GOGC=400 GOMEMLIMIT=3GiB
}

# Records what cannot run on this machine. In CI that is a failure.
skip() {
	if [ "${CI:-}" = true ]; then
		echo "Cannot run $1" >&2
		exit 1
	fi
	skipped+=("$1")
}

report_skipped() {
	local what
	for what in ${skipped[@]+"${skipped[@]}"}; do
		echo "SKIPPED: $what" >&2
	done
}

PATH=$tools/bin:$PATH

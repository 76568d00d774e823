package testreport

import (
	"cmp"
	"os"
	"path/filepath"
	"testing"

	tk "github.com/deputy/deputy/internal/testkit"
)

func newCargoProject(t *testing.T, files tk.Files) *project {
	p := newProject(t, files, "cargo")
	p.Env["RUSTUP_HOME"] = cmp.Or(os.Getenv("RUSTUP_HOME"), filepath.Join(os.Getenv("HOME"), ".rustup"))
	p.Env["RUSTUP_AUTO_INSTALL"], p.Env["CARGO_NET_OFFLINE"] = "0", "true"
	return p
}

func TestCargo(t *testing.T) {
	p := newCargoProject(t, tk.Files{
		"Cargo.toml": "[package]\nname = \"my-shop\"\nversion = \"0.1.0\"\nedition = \"2021\"",
		"src/lib.rs": "/// ```\n/// my_shop::f();\n/// ```\n" + `pub fn f() { let unused = 1; }
#[cfg(test)] mod cart {
    #[test] fn adds() {}
    #[test] fn totals() { println!("test ghost ... ok"); assert_eq!(1, 2) }
    #[test] #[ignore = "no network"] fn later() {}
    #[test] #[should_panic] fn refuses() { panic!() }
}`,
		"tests/crash.rs": "#[test] fn dies() { std::process::exit(3) }",
	})

	for _, command := range []string{"cargo test --no-fail-fast", "cargo test --no-fail-fast --color always -- --test-threads 1",
		"TERM=xterm cargo test --no-fail-fast -- --color always"} {
		p.run(command).is(`cargo test: 3 passed, 1 failed, 1 skipped, partial
			passed my_shop::cart::adds
			skipped my_shop::cart::later
			passed my_shop::cart::refuses
			failed my_shop::cart::totals
			passed my_shop::src/lib.rs - f
			broken crash`).explains("totals", "src/lib.rs:7", "left: 1\nright: 2").explains("later", ":0", "no network").stoppedEarly(true)
	}
	p.run("cargo test").stoppedEarly(true)
	p.run("cargo test --lib").stoppedEarly(false)
	p.run("cargo test --lib --bins --no-fail-fast").stoppedEarly(false)
	p.run("cargo test --lib adds").is("cargo test: 1 passed, 0 failed, 0 skipped\npassed my_shop::cart::adds")
	p.run("cargo test -q --lib").is("cargo test: 2 passed, 1 failed, 1 skipped, partial\nfailed cart::totals").
		explains("totals", "src/lib.rs:7", "left: 1")
	p.run("cargo test --lib nothing").is("cargo test: 0 passed, 0 failed, 0 skipped")

	tk.Write(t, p.Root, tk.Files{"tests/crash.rs": "\nfn f() { nope }"})
	p.run("cargo test").is("cargo test: 0 passed, 0 failed, 0 skipped, partial\nbroken crash\nproblem tests/crash.rs:2").
		broke("cannot find value").complains("E0425: cannot find value `nope`")
	p.run("RUSTFLAGS=-Dwarnings cargo check").is(": 0 passed, 0 failed, 0 skipped, partial\nbroken my_shop\nproblem src/lib.rs:4").
		complains("unused variable")
}

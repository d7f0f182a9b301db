PREFIX ?= /usr/local
BINARY = $(or $(CARGO_TARGET_DIR),target)/release/palmclock
# rustup's folder, for a shell that has not read its profile since Rust was installed.
CARGO ?= $(or $(shell command -v cargo),$(HOME)/.cargo/bin/cargo)

.PHONY: run demo build test lint install prerequisites

run: prerequisites
	$(CARGO) run --release --locked -- $(ARGS)

demo: prerequisites
	$(CARGO) run --release --locked -- demo

build: prerequisites
	$(CARGO) build --release --locked

test: prerequisites
	PALMCLOCK_MODEL_URL=none $(CARGO) test --release --locked $(ARGS)

lint: prerequisites
	$(CARGO) fmt --check
	$(CARGO) clippy --release --locked --all-targets -- -D warnings

# It does not build, so that `make build && sudo make install` runs no cargo as root.
install: ROOT = $(DESTDIR)$(PREFIX)
install:
	@test -x "$(BINARY)" || { echo "Run 'make build' first." >&2; exit 1; }
	install -d "$(ROOT)/bin" "$(ROOT)/lib/systemd/system" "$(ROOT)/share/bash-completion/completions" \
		"$(ROOT)/share/zsh/site-functions" "$(ROOT)/share/fish/vendor_completions.d"
	install -m 755 "$(BINARY)" "$(ROOT)/bin/palmclock"
	"$(BINARY)" man --output "$(ROOT)/share/man/man1"
	"$(BINARY)" completions bash > "$(ROOT)/share/bash-completion/completions/palmclock"
	"$(BINARY)" completions zsh > "$(ROOT)/share/zsh/site-functions/_palmclock"
	"$(BINARY)" completions fish > "$(ROOT)/share/fish/vendor_completions.d/palmclock.fish"
	sed 's|/usr/local|$(PREFIX)|' packaging/palmclock.service > "$(ROOT)/lib/systemd/system/palmclock.service"

# On Linux: a C compiler for SQLite, libclang for the camera bindings, and the time zones.
prerequisites:
ifeq ($(shell uname),Linux)
	@missing=; \
	command -v cc >/dev/null && test -e /usr/include/linux/videodev2.h || missing="$$missing build-essential"; \
	test -n "$$LIBCLANG_PATH" || PATH="$$PATH:/sbin:/usr/sbin" ldconfig -p | grep -Eq 'libclang(-[0-9.]+)?\.so' \
		|| missing="$$missing libclang-dev"; \
	test -e /usr/share/zoneinfo/UTC || missing="$$missing tzdata"; \
	test -z "$$missing" || sh packaging/apt-install $$missing
endif

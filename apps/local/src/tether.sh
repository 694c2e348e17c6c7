#!/bin/sh
# Becomes the program in "$@", beside a watcher that ends this process group when standard input closes.
# The kernel closes that pipe however the parent dies, SIGKILL included.

# An orphan that has exited stays a zombie until init reaps it, which in a container may be never.
program_runs() {
    read -r stat <"/proc/$$/stat" || stat=
    case $stat in *") Z "*) return 1 ;; esac
    kill -s 0 "$$"
}

watch() {
    trap '' HUP INT TERM
    read -r _ <&3

    # Postgres, NATS and Turnlog all stop cleanly on INT. A paused process must wake to hear it.
    kill -s INT 0
    kill -s CONT 0

    tenths=0
    while [ "$tenths" -lt 150 ] && program_runs; do
        sleep 0.1
        tenths=$((tenths + 1))
    done
    kill -s KILL 0
}

exec 3<&0 </dev/null

# The second fork keeps the watcher from being a child of the program, which Postgres would count as its own.
(
    exec >/dev/null 2>&1
    watch &
)

exec "$@" 3<&-

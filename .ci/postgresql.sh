# A throw-away PostgreSQL on loopback, from Debian's package. Source this file.
PATH=$(ls -d /usr/lib/postgresql/*/bin 2>/dev/null | sort -V | tail -1):$PATH

# PostgreSQL refuses to run as root.
as_database_user() { if [ "$(id -u)" = 0 ]; then (cd / && runuser -u postgres -- "$@"); else "$@"; fi; }

start_postgresql() {
  local port
  port=$(python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')
  POSTGRESQL_DIR=$(as_database_user mktemp -d)
  as_database_user initdb --pgdata "$POSTGRESQL_DIR" --username postgres --auth trust --encoding UTF8 --locale C.UTF-8 >/dev/null
  as_database_user pg_ctl start --wait --silent --pgdata "$POSTGRESQL_DIR" --log "$POSTGRESQL_DIR/log" \
    --options "-p $port -h 127.0.0.1 -k '' $*"
  POSTGRESQL_URL=postgres://postgres@127.0.0.1:$port
}

stop_postgresql() {
  [ -n "${POSTGRESQL_DIR:-}" ] || return 0
  as_database_user pg_ctl stop --silent --mode immediate --pgdata "$POSTGRESQL_DIR" || true
  rm -rf "$POSTGRESQL_DIR"
}

# shellcheck shell=bash
# Runs examples on a virtual screen, works the mouse and reads the pixels.
# Sourcing this restarts the calling script under Xvfb, in the root of the project.

if [[ -z ${ON_VIRTUAL_SCREEN:-} ]]; then
  ON_VIRTUAL_SCREEN=1 exec xvfb-run -a -s '-screen 0 1600x900x24 -noreset' "$0" "$@"
fi
cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit

target=$(realpath "${CARGO_TARGET_DIR:-target}")
output=$target/screenshots
patience=90 # Seconds to wait for any one thing.
pid=
mkdir -p "$output"
trap close_example EXIT

# open_example NAME [ARGUMENT...] starts a built example, away from the project's folder.
open_example() {
  example=$1
  (cd "$output" && exec "$target/debug/examples/$example" "${@:2}") >"$output/$example.log" 2>&1 &
  pid=$!
  wait_until "a window opens" find_window
}

close_example() {
  if [[ -n $pid ]]; then
    kill -KILL "$pid" 2>/dev/null || true
    wait "$pid" 2>/dev/null || true
    pid=
  fi
}

find_window() {
  window=$(xdotool search --onlyvisible --name '^bevy_navgrid')
}

fail() {
  echo "FAILED: $example: $1 (the last screenshot is in $output)" >&2
  cat "$output/$example.log" >&2
  exit 1
}

# wait_until DESCRIPTION COMMAND... repeats a command until it succeeds, while the example lives.
wait_until() {
  local deadline=$((SECONDS + patience))
  until "${@:2}"; do
    kill -0 "$pid" 2>/dev/null || fail "it exited while waiting until $1"
    ((SECONDS < deadline)) || fail "gave up waiting until $1"
    sleep 0.1
  done
  echo "ok: $example: $1"
}

# measure OPTION... takes a screenshot of the window and prints what ImageMagick makes of it.
measure() {
  import -silent -window "$window" "$output/$example.png" &&
    convert "$output/$example.png" "$@" info:
}

# path_box sets $box to the WIDTHxHEIGHT+X+Y of the path's green pixels, and fails if there are none.
path_box() {
  box=$(measure -fill black +opaque '#30E040' -format '%@' 2>/dev/null) && [[ $box != 0x0* ]]
}

# pixel X Y prints the pixel of the window that shows a point of the world.
pixel() {
  local WIDTH HEIGHT
  eval "$(xdotool getwindowgeometry --shell "$window" | grep -E '^(WIDTH|HEIGHT)=')"
  local zoom=$((WIDTH * 720 < HEIGHT * 1280 ? WIDTH * 1000 / 1280 : HEIGHT * 1000 / 720))
  echo $((WIDTH / 2 + $1 * zoom / 1000)) $((HEIGHT / 2 - $2 * zoom / 1000))
}

# point_at X Y moves the mouse to a point of the world.
point_at() {
  local x y
  read -r x y < <(pixel "$1" "$2")
  xdotool mousemove --window "$window" "$x" "$y"
}

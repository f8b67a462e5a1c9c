
// Moves a slider to and fro between `low` and `high`, or round and round if it `turns`, and returns what stops it.
// Once a second its value is settled.
// If the server then starts slow work, the slider rests there, so that the answer can be read beside its own values.
const GLIDE_MS = 1000, READ_MS = 1200, LONGEST_WAIT_MS = 4000, TURN = 4 * Math.PI

function glide({parts, watchers, low, high, turns, position, isReady, move}) {
  const start = Math.min(Math.max((position - low) / (high - low), 0), 1)
  const share = (phase) => turns ? phase / TURN % 1 : (1 - Math.cos(phase)) / 2
  let phase = turns ? TURN * start : Math.acos(1 - 2 * start)
  let moved = performance.now(), glidingSince = moved, settled = null, answered = null
  const noteWork = () => { if (settled && parts.values.working) answered = Infinity }
  watchers.add(noteWork)
  const timer = setInterval(() => {
    const now = performance.now()
    if (!isReady()) return
    if (settled) {
      noteWork()
      if (answered === Infinity && !parts.values.working) answered = now
      if (answered && now < Math.min(answered, settled + LONGEST_WAIT_MS) + READ_MS) return moved = now
      glidingSince = now
      settled = answered = null
    }
    phase += Math.min(now - moved, 300) / 1300
    moved = now
    if (now > glidingSince + GLIDE_MS) settled = now
    move(low + (high - low) * share(phase), !settled)
  }, 50)
  return () => { clearInterval(timer); watchers.delete(noteWork) }
}

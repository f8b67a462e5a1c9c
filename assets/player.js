// Plays a run's frames once, from the first to the last. Only a frame that the visitor stops at enters the link.
const FIRST_MS = 1100, WHOLE_MS = 6000, SLOWEST_MS = 600

export function render({model}) {
  const root = document.createElement("div")
  root.className = "player"
  root.innerHTML = `<button></button><input type="range" min="0" step="1" aria-label="Epoch"><output></output>`
  const [button, range, text] = root.children
  let timer = null, isHeld = false, introduced = false
  const last = () => model.epochs.length - 1

  function label() {
    button.textContent = timer ? "Pause" : "Replay"
    text.textContent = range.ariaValueText = `Epoch ${model.epochs[range.value] ?? 0} of ${model.total}`
    range.style.setProperty("--from", 0)
    range.style.setProperty("--to", range.value / Math.max(last(), 1))
  }
  function send(passing) {
    model.send_msg({frame: range.valueAsNumber, passing})
    label()
  }
  function stop() {
    clearTimeout(timer)
    timer = null
  }
  function play(frame) {
    stop()
    range.value = frame = root.offsetWidth ? frame : last()  // another tab ends the play
    if (frame < last()) timer = setTimeout(() => play(frame + 1), frame ? Math.min(WHOLE_MS / last(), SLOWEST_MS) : FIRST_MS)
    send(!!timer)
  }
  button.onclick = () => {
    if (!timer) return play(range.valueAsNumber < last() ? range.valueAsNumber : 0)
    stop()
    send(false)
  }
  range.oninput = () => { stop(); isHeld = true; send(true) }
  range.onchange = () => { isHeld = false; send(false) }
  range.onpointerup = range.onpointercancel = () => { if (isHeld) range.onchange() }

  function update() {
    range.max = Math.max(last(), 0)
    button.disabled = range.disabled = last() < 1
    if (!timer && !isHeld) range.value = model.frame
    label()
  }
  // The first sight of the plots starts one play, unless the visitor's system asks for less motion.
  const sight = new IntersectionObserver(([{isIntersecting}]) => {
    if (!isIntersecting || introduced) return
    introduced = true
    const begin = () => setTimeout(() => { if (model.introduces && !timer && !isHeld) play(0) }, SLOWEST_MS)
    if (matchMedia("(prefers-reduced-motion: reduce)").matches) return
    if (model.document.is_idle) begin()
    else model.document.idle.connect(begin)
  })
  sight.observe(root)
  model.on(["epochs", "total", "frame"], update)
  model.on("subject", () => { stop(); update() })
  model.on("remove", () => { stop(); sight.disconnect() })
  update()
  return root
}

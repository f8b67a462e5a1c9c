// Cards of a caption and a figure. Those in view are drawn at once, and the others when there is time.
const UNSEEN_MS = 300

function card(model, parts, index) {
  const send = (message) => model.send_msg({card: index, ...message}), part = (name) => parts[`${index} ${name}`]
  const root = Object.assign(document.createElement("div"), {className: "card"})
  const frame = Object.assign(document.createElement("div"), {className: "figure"})
  const words = caption((save) => send({save}), () => send({enlarge: parts.grid.enlarged !== index}))
  root.append(words.root, frame)
  let drawn = null, element = null, applied = {}, written = {}
  const isNew = (seen, name) => seen[name] !== part(name) && (seen[name] = part(name), true)
  const images = new WeakMap(), column = (value) => value.shape ? images.get(value) ?? images.set(value, [value]).get(value) : value
  const tables = () => part("columns").map((names, i) => Object.fromEntries(names.map((name) => [name, column(part(`${i} ${name}`))])))
  return {
    root,
    isSeen: false,
    isStale: true,
    write() {
      for (const name of ["words", "note", "pending"]) if (isNew(written, name)) words[name](part(name))
      words.enlarged(root.classList.toggle("enlarged", parts.grid.enlarged === index))
      this.isStale = true
    },
    draw() {
      this.isStale = false
      if (isNew(applied, "shape")) {
        drawn?.remove()
        const clicked = (x, y) => send({click: [x, y]})
        element = document.createElement("div")
        frame.replaceChildren(element)
        drawn = figure(element, model.document.constructor, part("shape"), (zoom) => send({zoom}), parts.grid.clicks && clicked)
        applied = {shape: part("shape")}
      }
      for (const name of ["look", "labels"]) if (isNew(applied, name)) drawn[name](part(name))
      if (isNew(applied, "marks") | isNew(applied, "columns")) drawn.marks(part("marks"), tables())
      else drawn.tables(tables())
      if (isNew(applied, "view")) drawn.view(part("view"))
      drawn.draw()
    },
    attach(is) { if (element && is !== element.isConnected) frame.replaceChildren(...is ? [element] : []) },
    remove() { drawn?.remove(); words.remove(); root.remove() },
  }
}

export function render({model, view}) {
  const root = Object.assign(document.createElement("div"), {className: "grid"}), cards = []
  let later = null, layout = null
  const watcher = new IntersectionObserver((entries) => {
    for (const {target, isIntersecting} of entries) for (const one of cards) if (one.root === target) one.isSeen = isIntersecting
    draw()
  })
  // A Bokeh plot has some hundred style sheets, and each one in the page slows every other plot, even from a closed tab.
  const sizer = new ResizeObserver(([{contentRect}]) => { for (const one of cards) one.attach(contentRect.width > 0) })
  sizer.observe(root)
  function draw() {
    for (const one of cards) if (one.isStale && one.isSeen) one.draw()
    if (cards.some((one) => one.isStale)) later ??= setTimeout(drawUnseen, UNSEEN_MS)
  }
  function drawUnseen() {
    const next = cards.find((one) => one.isStale && one.root.offsetWidth)
    later = next ? setTimeout(drawUnseen) : null
    next?.draw()
  }
  function update() {
    if (layout !== parts.grid) {
      const {count, styles, enlarged, tab, step} = layout = parts.grid
      for (const one of cards.splice(count)) { watcher.unobserve(one.root); one.remove() }
      while (cards.length < count) {
        cards.push(card(model, parts, cards.length))
        watcher.observe(root.appendChild(cards.at(-1).root))
      }
      for (const [property, value] of Object.entries(styles)) root.style.setProperty(property, value)
      root.classList.toggle("has-enlarged", enlarged !== null)
      const section = document.querySelector(`main > section[data-tab="${tab}"]`)
      mark(tab, enlarged !== null)
      if (section && count && section.dataset.step !== step) {
        section.dataset.step = step
        if (step) setTimeout(() => cards[0]?.root.scrollIntoView({block: "nearest"}), UNSEEN_MS)
      }
    }
    for (const one of cards) one.write()
    draw()
  }
  const mark = enlarging(model, () => cards[layout.enlarged]?.root, () => model.send_msg({card: layout.enlarged, enlarge: false}))
  const parts = wired(model, view, update)
  model.on("remove", () => {
    watcher.disconnect()
    sizer.disconnect()
    for (const one of cards.splice(0)) one.remove()
  })
  update()
  return root
}

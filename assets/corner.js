// The card of a corner plot, whose drawing is the server's own markup.
export function render({model, view}) {
  const root = Object.assign(document.createElement("div"), {className: "card"}), drawing = document.createElement("div")
  const words = caption((save) => model.send_msg({save}), () => model.send_msg({enlarge: !parts.enlarged}))
  const mark = enlarging(model, () => parts.enlarged && root, () => model.send_msg({enlarge: false}))
  let drawn = null
  drawing.className = "drawing"
  root.append(words.root, drawing)
  function update() {
    mark("Recover", !!parts.enlarged)
    if (!parts.words) return
    for (const name of ["words", "note", "pending", "enlarged"]) words[name](parts[name])
    root.classList.toggle("enlarged", parts.enlarged)
    if (drawn !== parts.drawing) drawing.innerHTML = drawn = parts.drawing
  }
  const parts = wired(model, view, update)
  model.on("remove", words.remove)
  update()
  return root
}

// A plot's title, note and legend, with its explanation and exports. Only `about` is markup, and it is our own.
export function render({model}) {
  const root = document.createElement("div")
  root.className = "caption"
  root.innerHTML = `
    <div class="top"><h3></h3><details><summary title="What this shows, and how to save it">About</summary><div class="about"><div></div>
      <div class="controls">Save <button value="csv">CSV</button><button value="pdf">PDF</button>
      <button value="svg">SVG</button><button value="png">PNG</button></div></div></details></div>
    <div class="note"></div><div class="legend"></div>`
  const find = (selector) => root.querySelector(selector)
  for (const button of root.querySelectorAll("button")) button.onclick = () => model.send_msg(button.value)
  root.onkeydown = ({key}) => { if (key === "Escape") find("details").open = false }
  const dismiss = (event) => { if (!event.composedPath().includes(find("details"))) find("details").open = false }
  document.addEventListener("pointerdown", dismiss)
  model.on("remove", () => document.removeEventListener("pointerdown", dismiss))

  function words() {
    find("h3").textContent = model.title
    find(".about > div").innerHTML = model.about
    find(".legend").replaceChildren(...model.legend.map(([label, colour, kind, dash, alpha]) => {
      const swatch = Object.assign(document.createElement("i"), {className: `${kind} ${dash}`})
      Object.assign(swatch.style, {color: colour, opacity: kind === "band" ? 1.5 * alpha : 1})
      const entry = document.createElement("span")
      entry.append(swatch, label)
      return entry
    }))
  }
  const note = () => find(".note").textContent = model.note
  model.on(["title", "about", "legend"], words)
  const pending = () => root.ariaBusy = root.classList.toggle("pending", model.pending)
  model.on("note", note)
  model.on("pending", pending)
  pending()
  words()
  note()
  return root
}

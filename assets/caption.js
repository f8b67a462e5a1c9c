// A plot's title, note and legend, with its explanation and exports. Only `symbol` and `about` are markup, and they are our own.
function caption(save, enlarge) {
  const root = document.createElement("div")
  root.className = "caption"
  root.innerHTML = `
    <div class="top"><h3></h3><details><summary title="What this shows, and how to save it">About</summary><div class="about"><div></div>
      <div class="controls">Save <button value="csv">CSV</button><button value="pdf">PDF</button>
      <button value="svg">SVG</button><button value="png">PNG</button></div></div></details>
      <button class="enlarge" aria-label="Enlarge" title="Fill the page with this plot, or go back" aria-pressed="false"><svg viewBox="0 0 12 12">
      <path d="M7 1h4v4M11 1 7 5M5 11H1V7M1 11l4-4"/><path d="M2 2l8 8M10 2l-8 8"/></svg></button></div>
    <div class="note"></div><div class="legend"></div>`
  const find = (selector) => root.querySelector(selector)
  for (const button of root.querySelectorAll(".about button")) button.onclick = () => save(button.value)
  find(".enlarge").onclick = ({detail}) => detail > 1 || enlarge()
  root.onkeydown = (event) => {
    if (event.key !== "Escape" || !find("details").open) return
    find("details").open = false
    event.stopPropagation()
  }
  const dismiss = (event) => { if (!event.composedPath().includes(find("details"))) find("details").open = false }
  document.addEventListener("pointerdown", dismiss)
  return {
    root,
    words({symbol, title, about, legend}) {
      find("h3").replaceChildren(...symbol ? [Object.assign(document.createElement("span"), {className: "symbol", innerHTML: symbol})] : [], title)
      find(".about > div").innerHTML = about
      find(".legend").replaceChildren(...legend.map(([label, colour, kind, dash, alpha]) => {
        const swatch = Object.assign(document.createElement("i"), {className: `${kind} ${dash}`})
        Object.assign(swatch.style, {color: colour, opacity: kind === "band" ? 1.5 * alpha : 1})
        const entry = document.createElement("span")
        entry.append(swatch, label)
        return entry
      }))
    },
    note: (text) => find(".note").textContent = text,
    pending: (is) => root.ariaBusy = root.classList.toggle("pending", is),
    enlarged: (is) => find(".enlarge").ariaPressed = is,
    remove: () => document.removeEventListener("pointerdown", dismiss),
  }
}

// Escape calls `leave` while the `enlarged` card is in view. The function returned tells the page's style sheet of it.
function enlarging(model, enlarged, leave) {
  const escape = ({key}) => { if (key === "Escape" && enlarged()?.checkVisibility?.()) leave() }
  document.addEventListener("keydown", escape)
  model.on("remove", () => {
    document.removeEventListener("keydown", escape)
    for (const section of document.querySelectorAll("main > section")) section.classList.remove(`enlarged-${model.id}`)
  })
  return (tab, is) => document.querySelector(`main > section[data-tab="${tab}"]`)?.classList.toggle(`enlarged-${model.id}`, is)
}

// What only the browser can do: restyle the page, keep and copy its address, remember runs, and save a file.
const REMEMBERED = `g21dash ${location.pathname} `  // each run has a key of its own, so two pages cannot clash

function withStorage(use) {
  try { return use(localStorage) } catch { /* a browser may refuse all storage, and then the link alone finds the runs */ }
}

function toast(text) {
  const box = Object.assign(document.getElementById("toast"), {textContent: text})
  box.animate({opacity: [1, 1, 1, 1, 0]}, 2500).onfinish = () => { if (!box.getAnimations().length) box.textContent = "" }
}

export function render({model, view}) {
  const parts = wired(model, view, show), shown = {}
  function show() {
    if (shown.look !== parts.look) Object.assign(document.documentElement.dataset, parts.look)
    if (shown.link !== parts.link && parts.link) history.replaceState(null, "", parts.link)
    Object.assign(shown, parts)
  }
  const actions = {
    copy(query) {
      const address = new URL(query, location.href).href, ask = () => prompt("Copy this link", address)
      return navigator.clipboard ? navigator.clipboard.writeText(address).then(() => toast("Link copied"), ask) : ask()
    },
    save({name, data}) {
      const href = URL.createObjectURL(new Blob([Uint8Array.from(atob(data), (c) => c.charCodeAt(0))]))
      Object.assign(document.createElement("a"), {href, download: name}).click()
      setTimeout(() => URL.revokeObjectURL(href), 60000)
    },
    remember: (ids) => withStorage((storage) => ids.forEach((id) => storage.setItem(REMEMBERED + id, Date.now()))),
    forget: (ids) => withStorage((storage) => ids.forEach((id) => storage.removeItem(REMEMBERED + id))),
  }
  function recall() {
    const entries = withStorage(Object.entries)?.filter(([key]) => key.startsWith(REMEMBERED)) ?? []
    const ids = entries.sort((a, b) => a[1] - b[1]).map(([key]) => key.slice(REMEMBERED.length))
    if (ids.length) model.send_msg(ids)
  }
  model.on("msg:custom", ({action, argument}) => actions[action](argument))
  model.document.on_event("connection_lost", () => document.getElementById("lost")?.removeAttribute("hidden"))
  show()
  // Panel drops its replies until the page has been drawn. A notebook has no link, and remembers nothing.
  if (parts.link) model.document.is_idle ? recall() : model.document.idle.connect(() => setTimeout(recall))
}

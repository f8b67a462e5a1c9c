// What only the browser can do: restyle the page, keep its address, copy it, and save a file.
export function render({model}) {
  const look = () => Object.assign(document.documentElement.dataset, model.look)
  const link = () => model.link && history.replaceState(null, "", model.link)
  model.on("look", look)
  model.on("link", link)
  model.on("msg:custom", ({name, data, copy}) => {
    if (copy) {
      const ask = () => prompt("Copy this link", location.href)
      return navigator.clipboard ? navigator.clipboard.writeText(location.href).catch(ask) : ask()
    }
    const href = URL.createObjectURL(new Blob([Uint8Array.from(atob(data), (c) => c.charCodeAt(0))]))
    Object.assign(document.createElement("a"), {href, download: name}).click()
    setTimeout(() => URL.revokeObjectURL(href), 60000)
  })
  model.document.on_event("connection_lost", () => document.getElementById("lost")?.removeAttribute("hidden"))
  look()
  link()
}


// Where the page's style sheet sets --docked, the sidebar is a strip under the plots. It shows one slider, a menu of
// the others, and a button that opens the whole sidebar.
function dock(field, root, choose) {
  const options = field.options.map(([value, text]) => h("option", {value, textContent: text}))
  const select = h("select", {name: field.name, ariaLabel: "The slider to show", hidden: !options.length, onchange: () => choose(select.value)}, ...options)
  const all = h("button", {textContent: "All settings", ariaPressed: root.matches(".open")})
  all.onclick = () => all.ariaPressed = root.classList.toggle("open")
  const watcher = new ResizeObserver(() => {
    if (!all.isConnected) return watcher.disconnect()
    requestAnimationFrame(() => root.classList.toggle("docked", !!getComputedStyle(root).getPropertyValue("--docked")))
  })
  watcher.observe(root)
  function show() {
    select.value = field.shown
    for (const row of root.children) row.classList.toggle("chosen", row.dataset.name === field.shown)
  }
  return [[select, all], show]
}

// The browser's end of `g21dash/ui/wire.py`. Returns the parts by name, keeps them current, and calls `changed` after
// each update. A part that has not changed stays the same object.
function wired(model, view, changed) {
  const [source] = view.model.tags, parts = {}, versions = {}, indexes = new WeakMap()
  function read() {
    const names = new Set()
    for (const [packet] of [source.get("moving"), source.get("still")]) {
      if (!indexes.has(packet)) indexes.set(packet, JSON.parse(packet.index))
      for (const [name, version, kind, value] of indexes.get(packet)) {
        names.add(name)
        if (versions[name] >= version) continue
        versions[name] = version
        parts[name] = kind === "json" ? value : kind === "image" ? packet.images[value]
          : new (kind === "f" ? Float32Array : Float64Array)(packet.curves.slice(...value))
      }
    }
    for (const name in parts) if (!names.has(name)) { delete parts[name]; delete versions[name] }
  }
  function update() {
    // Bokeh fills in a waiting event with the newest data, so "moving" can arrive ahead of its "still".
    if (source.get("moving")[0].sorting !== source.get("still")[0].sorting) return
    read()
    changed()
  }
  source.properties.data.change.connect(update)
  model.on("remove", () => source.properties.data.change.disconnect(update))
  read()
  return parts
}

const isNotebook = (model) => model.document.roots().some(({type}) => type.endsWith("CommManager"))

// Sends a short message to the component's `receive`. Panel's own way costs the server a millisecond more.
function post(model, view, message) {
  if (isNotebook(model)) return model.send_msg(message)
  const [source] = view.model.tags
  source.tags = [(source.tags[0] ?? 0) + 1, JSON.stringify(message)]
}


// Native, keyboard-operable inputs for a list of fields. The server parses and checks everything that is sent.
const CHUNK = 3 * 2 ** 19
const SETTLE_MS = 400  // a slider that is still for this long has come to rest, even if it is held

function h(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties)
  node.append(...children)
  return node
}

// A number in the eight characters that its box holds.
const short = (value) => [8, 7, 6, 5, 4, 3, 2].map((digits) => String(Number(value.toPrecision(digits)))).find((text) => text.length <= 8) ?? value.toExponential(2)

function base64(blob) {
  return new Promise((resolve, reject) => {
    const reader = Object.assign(new FileReader(), {onload: () => resolve(reader.result.split(",").pop()), onerror: reject})
    reader.readAsDataURL(blob)
  })
}

export function render({model, view}) {
  const root = h("div", {className: `controls ${model.look}`})
  const warning = h("b"), help = h("span", {textContent: model.hint})
  const hint = h("div", {className: "hint", hidden: !model.hint}, warning, help)
  const parts = wired(model, view, follow), watchers = new Set()
  let rows = new Map(), playing = null, settling = null, shown = {...parts}

  // One message is in flight at a time. A newer slider value replaces a waiting one, so a drag builds no queue.
  const waiting = []
  // Panel drops its replies until the page has been drawn, so the first message waits for that. A notebook's
  // document has no such wait, and never says that it is idle.
  let sent = null, ready = model.document.is_idle || isNotebook(model)
  if (!ready) model.document.idle.connect(() => setTimeout(() => { ready = true; flush() }))
  function send(message) {
    const last = waiting.at(-1)
    if (last?.dragging && last.name === message.name) waiting.pop()
    clearTimeout(settling)
    waiting.push(message)
    flush()
  }
  function flush() {
    if (!ready || sent || !waiting.length) return
    sent = waiting.shift()
    if ("file" in sent) model.send_msg(sent)
    else post(model, view, sent)
  }
  function replied() {
    if (sent?.dragging && !waiting.length) settling = setTimeout(() => send({name: ""}), SETTLE_MS)
    if (sent === playing?.opening) playing.start()
    sent = null
    flush()
    update()
  }
  const busy = (name) => sent?.name === name || waiting.some((message) => message.name === name)

  function typed(field, show = String) {
    const input = h("input", {type: "text", id: field.name, name: field.name, placeholder: field.placeholder ?? ""})
    let edited = false
    input.oninput = () => edited = true
    const commit = () => { if (edited) send({name: field.name, value: input.value}); edited = false }
    input.onchange = commit
    input.onkeydown = ({key, repeat, isComposing}) => {  // JupyterLab keeps Enter from causing a change event
      if (key !== "Enter" || repeat || isComposing) return
      commit()
      if (field.submits) send({name: field.submits})
    }
    input.onkeyup = ({key}) => { if (key === "Enter") commit() }
    return [input, (value) => { if (!edited) input.value = value === null ? "" : show(value) }]
  }

  const kinds = {
    dock: (field) => dock(field, root, (value) => send({name: field.name, value})),
    heading: (field) => [[field.label]],
    note: (field) => [[field.label]],
    disclosure(field) {
      const button = h("button", {id: field.name, textContent: field.label, ariaExpanded: field.shown})
      button.onclick = () => send({name: field.name})
      return [[button]]
    },
    button(field) {
      const button = h("button", {textContent: field.label, disabled: !!field.disabled, className: field.primary ? "primary" : ""})
      button.onkeydown = (event) => { if (event.repeat && event.key === "Enter") event.preventDefault() }
      button.onclick = ({detail}) => {
        // A double click's second half may also land on a button that has just taken the first one's place.
        const isRepeat = detail > 1 || (waiting.at(-1) ?? sent)?.name === field.name
        if ((field.repeats || !isRepeat) && (!field.confirm || confirm(field.confirm))) send({name: field.name})
      }
      return [[button]]
    },
    toggle(field) {
      const button = h("button", {textContent: field.label})
      button.onclick = () => send({name: field.name, value: field.states[button.ariaPressed === "true" ? 0 : 1]})
      return [[button], (value) => button.ariaPressed = value === field.states[1]]
    },
    checkbox(field) {
      const input = h("input", {type: "checkbox", id: field.name, name: field.name})
      input.onchange = () => send({name: field.name, value: input.checked})
      return [[input, label(field)], (value) => input.checked = field.shown ?? value]
    },
    select(field) {
      const options = field.options.map(([value, text]) => h("option", {value, textContent: text}))
      const select = h("select", {id: field.name, name: field.name, ariaLabel: field.label || field.help}, ...options)
      const isMenu = !field.label && field.shown === ""
      const browsing = (on) => select.classList.toggle("browsing", on), isBrowsing = () => select.matches(".browsing")
      const revert = () => { byKeys = false; browsing(false); select.value = field.shown }
      const choose = () => {
        byKeys = false
        browsing(false)
        if (isMenu && select.value === field.shown) return
        if (!field.confirm || confirm(field.confirm)) send({name: field.name, value: select.value})
        else revert()
      }
      // In a menu each entry does something, so keys only move through the entries until Enter or a click picks one.
      let byKeys = false
      select.onchange = () => byKeys ? browsing(true) : choose()
      if (isMenu) {
        select.onpointerdown = () => byKeys = false
        select.onkeydown = (event) => { byKeys = true; if (event.key === "Enter" && isBrowsing()) event.preventDefault() }
        select.onkeyup = ({key}) => { if (isBrowsing()) ({Enter: choose, Escape: revert})[key]?.() }
        select.onclick = () => { if (isBrowsing() && byKeys) choose() }
        select.onblur = revert
      }
      return [[...field.label ? [label(field)] : [], select], (value) => { if (!isBrowsing()) select.value = field.shown ?? value }]
    },
    text(field) {
      const [input, show] = typed(field)
      input.ariaLabel = field.label || field.placeholder
      return [[...field.label ? [label(field)] : [], input], show]
    },
    tabs(field, row) {
      row.role = "tablist"
      const buttons = field.options.map(([value, text]) => h("button", {role: "tab", value, textContent: text}))
      buttons.forEach((button, i) => {
        button.onclick = () => send({name: field.name, value: button.value})
        button.onkeydown = ({key}) => buttons[i + {ArrowRight: 1, ArrowLeft: -1}[key]]?.focus()
      })
      const [[select], choose] = kinds.select({...field, label: "", help: field.label})  // for a narrow screen
      return [[...buttons, select], (value) => { choose(value); buttons.forEach((button) => button.ariaSelected = button.value === value) }]
    },
    chips(field) {
      const buttons = field.options.map(([value, text]) => h("button", {value, textContent: text}))
      for (const button of buttons) button.onclick = () => {
        button.ariaPressed = button.ariaPressed !== "true"
        send({name: field.name, value: buttons.filter((b) => b.ariaPressed === "true").map((b) => b.value)})
      }
      const show = (value) => buttons.forEach((button) => button.ariaPressed = value.includes(button.value))
      return [[h("span", {textContent: field.label}), ...buttons], show]
    },
    file(field) {
      const input = h("input", {type: "file", name: field.name})
      input.onchange = async () => {
        const [file] = input.files
        if (!file) return
        // A file over the limit sends one piece, so that the server's refusal comes at once.
        const end = file.size > field.limit ? 1 : Math.max(file.size, 1)
        for (let offset = 0; offset < end; offset += CHUNK) {
          const data = await base64(file.slice(offset, offset + CHUNK))
          send({name: field.name, file: file.name, size: file.size, offset, data: file.size ? data : ""})
        }
        input.value = ""
      }
      return [[h("label", {className: "button"}, field.label, input)]]
    },
    slider(field, row) {
      const to = field.log ? Math.log10 : Number, from = field.log ? (x) => 10 ** x : Number
      const [min, max] = field.range.map(to), step = 10 ** Math.floor(Math.log10((max - min) / 150))
      const [gapLow, gapHigh] = field.gap ?? [], inGap = (value) => gapLow < value && value < gapHigh
      function round(position) {
        const value = Math.min(Math.max(Number(from(position).toPrecision(field.log ? 4 : 6)), field.range[0]), field.range[1])
        return inGap(value) ? (value < (gapLow + gapHigh) / 2 ? gapLow : gapHigh) : value
      }
      const range = h("input", {type: "range", min, max, step: "any", ariaLabel: field.name, ariaDescription: field.help})
      field.prior?.forEach((edge, i) => range.style.setProperty(i ? "--to" : "--from", (to(edge) - min) / (max - min)))
      const [input, showText] = typed(field, short)
      const presets = (field.presets ?? []).map(([word]) => h("button", {textContent: word, onclick() {
        if (playing?.name === field.name) playing.stop()
        send({name: field.name, value: word})
      }}))
      const show = (value) => {
        range.value = to(value)
        range.ariaValueText = `${value} ${field.unit}`
        showText(value)
        presets.forEach((button, i) => button.ariaPressed = value === field.presets[i][1])
        row.classList.toggle("outside", !!field.prior && (value < field.prior[0] || value > field.prior[1]))
      }
      const move = (position, dragging, more) => {
        show(round(position))
        send({name: field.name, value: round(position), dragging, ...more})
      }
      const snapped = (position) => step * Math.round(position / step)
      range.oninput = () => { const position = snapped(range.value); playing?.stop(); move(position, true) }
      range.onchange = () => move(snapped(range.value), false)
      let held = false
      range.onkeydown = (event) => {
        const sign = {ArrowRight: 1, ArrowUp: 1, ArrowLeft: -1, ArrowDown: -1}[event.key]
        if (!sign) return
        event.preventDefault()
        playing?.stop()
        const position = Number(range.value) + sign * (event.shiftKey ? step / 10 : step)
        move(inGap(from(position)) ? to(sign > 0 ? gapHigh : gapLow) : position, held = event.repeat)
      }
      range.onkeyup = () => { if (held) move(range.value, held = false) }
      input.onfocus = () => { if (playing?.name === field.name) playing.stop() }

      const play = h("button", {ariaLabel: `Play ${field.name}`, title: "Play", ariaPressed: false, hidden: !field.play_range})
      play.onclick = () => {
        const again = play.ariaPressed !== "true"
        playing?.stop()
        if (!again) return
        const [low, high] = field.play_range.map(to)
        const isReady = () => {
          if (!row.offsetWidth) playing.stop()  // another case or tab has taken the slider away
          return playing && !sent && !document.hidden
        }
        const step = (position, dragging) => move(snapped(position), dragging, {resets: playing.resets})
        let end = null
        // A reset that was asked for earlier may still be on its way, so the play starts with the reply to `opening`.
        playing = {
          name: field.name,
          opening: {name: ""},
          start() {
            playing.resets = parts.resets
            end = glide({parts, watchers, low, high, turns: field.turns, position: Number(range.value), isReady, move: step})
          },
          stop() { end?.(); playing = null; play.ariaPressed = false; send({name: ""}) },
        }
        play.ariaPressed = true
        send(playing.opening)
      }
      const name = label(field), chips = presets.length ? [h("span", {className: "presets"}, ...presets)] : []
      name.append(h("span", {className: "symbol", innerHTML: field.symbol}))
      return [[name, range, input, h("span", {className: "unit", textContent: field.unit}), play, ...chips], show]
    },
  }
  const label = (field) => h("label", {htmlFor: field.name, textContent: field.label})

  function build() {
    const focused = root.getRootNode().activeElement, old = rows
    rows = new Map(parts.fields.map((field) => {
      const key = JSON.stringify(field)
      if (old.has(key)) return [key, old.get(key)]
      const row = h("div", {className: `field ${field.kind === "button" ? "" : field.kind} ${field.css ?? ""}`, title: field.help ?? ""})
      row.dataset.name = field.name
      const [children, show] = kinds[field.kind](field, row)
      const error = h("div", {className: "error", role: "alert"})
      row.append(...children, error)
      if (field.help) row.onpointerenter = () => help.textContent = field.help
      if (field.help) row.addEventListener("focusin", row.onpointerenter)
      return [key, {field, row, show, error}]
    }))
    const wanted = [...[...rows.values()].map(({row}) => row), hint]
    for (const child of [...root.children]) if (!wanted.includes(child)) child.remove()
    wanted.forEach((row, i) => { if (root.children[i] !== row) root.insertBefore(row, root.children[i] ?? null) })
    if (focused && !focused.isConnected && focused.id) root.querySelector(`#${focused.id}`)?.focus()
    update()
  }

  function update() {
    if (playing?.resets < parts.values.last_reset) playing.stop()
    const outside = []
    for (const {field, row, show, error} of rows.values()) {
      const problem = parts.errors[field.name] ?? ""
      if (error.textContent !== problem) {
        error.textContent = problem
        row.querySelector('input[type="text"]')?.setAttribute("aria-invalid", !!problem)
      }
      if (show && field.name in parts.values && !busy(field.name) && !(problem && row.querySelector('input[type="text"]'))) show(parts.values[field.name])
      if (row.classList.contains("outside")) outside.push(field.name)
    }
    const text = outside.length ? `Outside the training range: ${outside.join(", ")}` : ""
    if (warning.textContent !== text) warning.textContent = text
  }

  function follow() {
    const old = shown
    shown = {...parts}
    if (old.fields !== parts.fields) build()
    else if (old.values !== parts.values || old.errors !== parts.errors) update()
    for (const watcher of watchers) watcher()
    if (old.replies !== parts.replies) setTimeout(replied)
  }
  model.on("remove", () => playing?.stop())
  build()
  return root
}

// One Bokeh plot, built from the parts that `g21dash/ui/canvas.py` describes. It computes nothing.
const make = (type, attributes = {}) => new Bokeh.Models[type](attributes)
const DRAG_PX = 8
const TOOLBAR = {position: "absolute", inset: "6px 0 auto auto", height: "110px", background: "var(--tint)", "border-radius": "4px", visibility: "var(--tools, hidden)"}

// `Page` is Bokeh's class of documents. `zoomed` gets {side: limits} of the axes that the visitor has moved.
function figure(element, Page, shape, zoomed, clicked) {
  const ticker = (log) => log ? make("CustomJSTicker", {major_code: shape.logTicks}) : make("BasicTicker", {desired_num_ticks: 5})
  function axis(log, named) {
    if (named) return make("LinearAxis", {ticker: make("FixedTicker")})
    if (log) return make("LogAxis", {ticker: ticker(true)})
    return make("LinearAxis", {ticker: ticker(false), formatter: make("BasicTickFormatter", {power_limit_low: -6, power_limit_high: 8})})
  }
  const range = () => shape.isMap ? make("DataRange1d", {range_padding: 0.08}) : make("Range1d")
  const scale = (log) => make(log ? "LogScale" : "LinearScale")
  const ranges = {x: range(), y: range(), ...shape.right && {right: range()}}
  const x = axis(shape.logX, shape.namedX), y = axis(shape.logY, shape.namedY)
  const above = shape.redshift ? [make("LinearAxis", {ticker: make("FixedTicker"), axis_label: "Redshift"})] : []
  const right = shape.right ? [make("LinearAxis", {y_range_name: "right", axis_label: shape.right})] : []
  const grids = shape.isMap ? [] : [[x, shape.namedX], [y, shape.namedY]].flatMap(([axis, named], dimension) => named ? [] : make("Grid", {axis, dimension}))
  const bars = !shape.bar ? [] : [make("ColorBar", {
    color_mapper: make(shape.bar.log ? "LogColorMapper" : "LinearColorMapper", {palette: ["black"]}),
    ticker: ticker(shape.bar.log), formatter: make("BasicTickFormatter", {use_scientific: false}), title: shape.bar.label,
    [shape.isMap ? "height" : "width"]: 10, background_fill_color: null, major_tick_line_color: null, padding: 6, margin: 0,
  })]
  x.visible = y.visible = !shape.isMap
  x.setv(shape.namedX ? {major_label_orientation: 1.2} : {major_label_policy: make("NoOverlap", {min_distance: 4})})
  const plot = make("Plot", {
    x_range: ranges.x, y_range: ranges.y, x_scale: scale(shape.logX), y_scale: scale(shape.logY),
    ...shape.right && {extra_y_ranges: {right: ranges.right}, extra_y_scales: {right: scale(false)}},
    ...shape.isMap && {match_aspect: true, min_border_left: 12},
    left: [y], above, center: grids, below: [x, ...shape.isMap ? bars : []], right: [...right, ...shape.isMap ? [] : bars],
    title: null, toolbar_location: null, sizing_mode: "stretch_both", min_border_right: 12, lod_threshold: null,
    border_fill_color: null, background_fill_color: null,
  })

  // Only the browser knows what Reset would return to at this instant: the server's limits may be a slider's step ahead.
  const isHome = ({start, end, reset_start, reset_end}) => Math.abs(start - reset_start) + Math.abs(end - reset_end) <= 1e-9 * (end - start)
  const moved = () => Object.entries(ranges).filter(([, range]) => !isHome(range)).map(([side, {start, end}]) => [side, [start, end]])
  plot.on_event("rangesupdate", {execute: () => zoomed(Object.fromEntries(moved()))})
  if (clicked) plot.on_event("tap", {execute: ({x, y}) => clicked(x, y)})

  // Axes take most of a paint. Marks on Bokeh's overlay are painted without them, but are not clipped to the frame.
  let isInside = false, isPointedAt = false
  function layer() {
    const level = isInside && !isPointedAt ? "overlay" : "glyph"
    for (const renderer of plot.renderers) renderer.level = level
    if (plot.name !== level) plot.name = level  // any change to the plot repaints both layers
  }

  // Tools are slow to build, so they wait for a mouse. They act only while it is here: a finger always scrolls.
  let hover = null, tooltips = {}, dragger = null
  element.onpointerenter = element.onpointermove = ({pointerType}) => {
    if (pointerType === "touch" || shape.isMap) return
    isPointedAt = true
    layer()
    if (!hover) {
      hover = make("HoverTool", {line_policy: "nearest", visible: false, ...tooltips})
      dragger = make("BoxZoomTool")
      plot.toolbar.setv({tools: [dragger, make("PanTool"), make("ResetTool"), hover], active_drag: dragger, logo: null, styles: TOOLBAR})
      plot.elements = [plot.toolbar]  // Bokeh 3.10 fails to lay out a toolbar that is added to a drawn plot, so it floats
    }
    if (dragger) dragger.active = true
    dragger = null
  }
  element.onpointerleave = () => {
    dragger ??= plot.toolbar.tools.slice(0, 2).find((tool) => tool.active)
    if (dragger) dragger.active = false
    isPointedAt = isInside && moved().length > 0  // a zoom that the server has yet to hear of
    layer()
  }

  // Bokeh takes a button that is down for 300 ms without moving as a long press, and ignores the drag that follows.
  // A hesitant hand does that, and so does a page that is busy with a playing slider. So it hears of the button late.
  let pressed = null
  element.addEventListener("pointerdown", (event) => {
    const [target] = event.composedPath()
    if (!event.isTrusted || event.pointerType === "touch" || !target.matches(".bk-events")) return
    event.stopPropagation()
    pressed = {target, event: new PointerEvent("pointerdown", event)}
  }, true)
  for (const type of ["pointermove", "pointerup"]) element.addEventListener(type, ({clientX, clientY, buttons}) => {
    if (!pressed) return
    const {target, event} = pressed
    if (buttons && Math.hypot(clientX - event.clientX, clientY - event.clientY) < DRAG_PX) return
    pressed = null
    if (buttons || type === "pointerup") target.dispatchEvent(event)
  }, true)

  let sources = [], shade = null, views = {}, page = null, shown = null
  const ticks = (axis, pairs) => {
    if (String([...axis.major_label_overrides]) === String(pairs)) return
    axis.ticker.ticks = pairs.map(([place]) => place)
    axis.major_label_overrides = new Map(pairs)
  }
  for (const named of [x, y, ...above]) named.major_label_overrides = new Map()
  return {
    look({grid, text, font, tickSize, labelSize}) {
      const lettering = (part, size) => ({[`${part}_text_color`]: text, [`${part}_text_font`]: font, [`${part}_text_font_size`]: size, [`${part}_text_font_style`]: "normal"})
      for (const axis of [x, y, ...above, ...right]) axis.setv({
        ...lettering("major_label", tickSize), ...lettering("axis_label", labelSize), axis_label_standoff: 2,
        axis_line_color: grid, major_tick_line_color: text, major_tick_in: 0, major_tick_out: 4, minor_tick_line_color: null,
      })
      for (const bar of bars) bar.setv({...lettering("major_label", tickSize), ...lettering("title", labelSize)})
      for (const lines of grids) lines.grid_line_color = grid
      plot.outline_line_color = shape.isMap ? null : grid
    },
    labels(labels) {
      [x, y].forEach((axis, i) => {
        axis.axis_label = labels[i].label
        if (labels[i].ticks.length) ticks(axis, labels[i].ticks)
      })
    },
    marks({glyphs, hovered, ...options}, tables) {
      sources = tables.map((data) => make("ColumnDataSource", {data}))
      const renderers = glyphs.map(({type, table, y_range_name, mapper, ...attributes}) => {
        const transform = mapper && make(mapper.type, mapper.attributes)
        if (mapper) Object.assign(attributes, mapper.field ? {fill_color: {field: mapper.field, transform}} : {color_mapper: transform})
        return make("GlyphRenderer", {data_source: sources[table], glyph: make(type, attributes), y_range_name})
      })
      for (const bar of bars) {
        renderers[0].glyph.color_mapper.setv({low: bar.color_mapper.low, high: bar.color_mapper.high})
        bar.color_mapper = renderers[0].glyph.color_mapper
      }
      plot.renderers = renderers
      layer()
      tooltips = {...options, renderers: hovered.map((i) => renderers[i])}
      hover?.setv(tooltips)
    },
    tables(tables) {
      tables.forEach((data, i) => {
        if (Object.entries(data).some(([name, column]) => column !== sources[i].get(name))) sources[i].setv({data}, {check_eq: false})
      })
    },
    view({fits, limits, redshifts, shades, invalidBelow, invalidColour}) {
      for (const [side, [home, view]] of Object.entries(limits)) {
        ranges[side].setv({reset_start: home[0], reset_end: home[1]})
        // A view that has not changed is left alone, since the visitor may be panning it.
        if (views[side] !== String(view)) ranges[side].setv({start: view[0], end: view[1]})
        views[side] = String(view)
      }
      isInside = fits
      layer()
      for (const axis of above) ticks(axis, redshifts)
      for (const bar of bars) bar.color_mapper.setv({low: shades[0], high: shades[1]})
      if (invalidBelow && !shade) plot.add_layout(shade = make("BoxAnnotation", {fill_color: invalidColour, fill_alpha: 0.25, line_color: null}))
      shade?.setv({visible: !!invalidBelow, right: invalidBelow ?? 0})
    },
    draw() {
      if (page) return
      page = new Page()
      if (page.config) page.config.notifications = null
      page.add_root(plot)
      shown = Bokeh.embed.add_document_standalone(page, element)
    },
    async remove() {
      await shown
      page.clear()
      Bokeh.documents.splice(Bokeh.documents.indexOf(page), 1)
    },
  }
}


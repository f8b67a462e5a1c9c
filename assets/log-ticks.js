// Ticks for a log axis. Bokeh's own leave most of the axis bare when it spans less than two decades.
const [low, high] = [cb_data.start, cb_data.end].map(Math.log10), span = high - low
const steps = (first, last, step) => Array.from({length: Math.floor(last / step) - Math.ceil(first / step) + 1}, (_, i) => (Math.ceil(first / step) + i) * step)
if (!(span > 0 && span < 700)) return []
if (span < 0.8) {
  const rough = (cb_data.end - cb_data.start) / 5, unit = 10 ** Math.floor(Math.log10(rough))
  return steps(cb_data.start, cb_data.end, unit * [1, 2, 5, 10].find((size) => size * unit >= rough))
}
const mantissas = span < 1.7 ? [1, 2, 5] : span < 2.8 ? [1, 3] : [1]
return steps(low - 1, high, Math.ceil(span / 6)).flatMap((power) => mantissas.map((size) => size * 10 ** power))

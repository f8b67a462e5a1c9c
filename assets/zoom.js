// Tells the server which of a plot's axes the visitor has moved. Only the browser knows what Reset would return to
// at this instant: the server's limits may be a slider's step ahead.
const plot = cb_obj.origin, axes = {x: plot.x_range, y: plot.y_range, ...plot.extra_y_ranges}
const isHome = ({start, end, reset_start, reset_end}) => Math.abs(start - reset_start) + Math.abs(end - reset_end) <= 1e-9 * (end - start)
const moved = Object.entries(axes).filter(([, axis]) => !isHome(axis)).map(([side, {start, end}]) => [side, start, end])
plot.tags = [performance.now(), ...moved]

// A caption for something that is not in a grid of plots.
export function render({model}) {
  const own = caption((format) => model.send_msg(format))
  const show = () => { own.words(model); own.note(model.note); own.pending(model.pending) }
  model.on(["title", "about", "legend", "note", "pending"], show)
  model.on("remove", own.remove)
  show()
  return own.root
}

"""Recover the parameters of a spectrum, and say whether to trust them."""

from argparse import ArgumentParser, Namespace

from g21dash.analysis.recover import begin
from g21dash.cli import options, output
from g21dash.cli.finishing import finish
from g21dash.networks.network import PRETRAINED, Network
from g21dash.physics.forward import ForwardModel
from g21dash.records import recorded_hours, recorded_model
from g21dash.spectrum import Spectrum


def add_arguments(parser: ArgumentParser) -> None:
    options.add_file(parser)
    options.add_model(parser)
    text = "a network's folder or zip, or a pretrained one's name (default: the model's own); none fits without one"
    parser.add_argument("--network", metavar="DIR", help=text)
    parser.add_argument("--hours", help="sets the noise if the file has no errors (default: as it records, or 1000)")
    parser.add_argument("--mcmc", action="store_true", help="sample the exact posterior even where a network applies")
    options.add_sampling(parser)


def _using(spectrum: Spectrum, args: Namespace) -> tuple[Network | ForwardModel, list[str]]:
    """What to recover with, and notes on how the file's record bore on the choice."""
    if args.network in (None, "none"):
        model, notes = options.model_for(spectrum, args)
        network = None if args.network else Network.pretrained_for(model)
        if not network:
            return model, notes if args.network else [
                *notes,
                "No pretrained network knows this model, so none is used.",
            ]
    else:
        network, notes = _chosen(args), []
        recorded = recorded_model(spectrum)
        if recorded and _describe(recorded) != _describe(network.model):
            ours = _describe(network.model)
            notes.append(f"The file records {_describe(recorded)}, but the network that you chose is for {ours}.")
    if problem := network.channel_mismatch(spectrum.freq_mhz):
        raise ValueError(
            f"{problem}. Train one for it with `g21dash train --like FILE`, or fit it with --network none, "
            "or with `g21dash fit`."
        )
    return network, notes


def _describe(model: ForwardModel) -> str:
    name = f"case {model.preset}" if model.preset else f"the model {model.name}"
    return f"{name} with brightness conserved" if model.conserve_brightness else name


def _chosen(args: Namespace) -> Network:
    """The network that --network names, if no other option contradicts it."""
    given = options.given_parts(args)
    code = given.pop("signal") if callable(given.get("signal")) else None
    network = Network.pretrained(args.network) if args.network in PRETRAINED else Network.load(args.network, code)
    own = network.model.parts.names | {"conserve_brightness": network.model.conserve_brightness}
    if args.prior or args.site or args.lst or any(value != own.get(name) for name, value in given.items()):
        raise ValueError("A network brings its own parts, priors and refraction: to change them, add --network none")
    if args.case not in (None, network.model.preset):
        raise ValueError(f"--case {args.case} is not allowed: this network is for {_describe(network.model)}")
    return network


def run(args: Namespace) -> None:
    spectrum = options.read(args.file, args)
    using, notes = _using(spectrum, args)
    begun = begin(spectrum, using, args.hours)
    output.note(*spectrum.notes, *notes)
    if spectrum.sigma_k is None:
        output.note(f"The noise is the radiometer's after {float(args.hours or recorded_hours(spectrum)):g} h.")
    finish(begun, args, sample=args.mcmc)

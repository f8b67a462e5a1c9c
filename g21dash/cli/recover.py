"""Recover the parameters of a spectrum, and say whether to trust them."""

from argparse import ArgumentParser, Namespace

from g21dash.analysis.recover import model_for, recorded_hours, recover
from g21dash.cli import options, output
from g21dash.networks.network import PRETRAINED, Network
from g21dash.physics.forward import ForwardModel
from g21dash.spectrum import Spectrum


def add_arguments(parser: ArgumentParser) -> None:
    options.add_file(parser)
    options.add_case(parser)
    text = "a network's folder or zip, or 1d-wide (default: the case's pretrained one); none fits without a network"
    parser.add_argument("--network", metavar="DIR", help=text)
    parser.add_argument("--hours", help="sets the noise if the file has no errors (default: as it records, or 1000)")
    parser.add_argument("--mcmc", action="store_true", help="also sample the exact posterior")
    parser.add_argument("--seed", default=0, help="of the chain (default: 0)")


def _using(spectrum: Spectrum, args: Namespace) -> tuple[Network | ForwardModel, list[str]]:
    """What to recover with, and notes on how the file's record bore on the choice."""
    if args.network not in (None, "none"):
        network = Network.pretrained(args.network) if args.network in PRETRAINED else Network.load(args.network)
        _check(network, spectrum, args)
        (case, conserves), own = options.recorded(spectrum), network.model
        if case in (None, own.name) and not (case and own.has_refraction and conserves != own.conserve_brightness):
            return network, []
        theirs, ours = _describe(case, conserves), _describe(own.name, own.conserve_brightness)
        return network, [f"The file records {theirs}, but the network that you chose is for {ours}."]
    filled, notes = options.with_recorded(args, spectrum)
    case = filled.case or options.DEFAULT_CASE
    if args.network is None:
        network = Network.pretrained(case)
        if args.conserve_brightness or not (filled.conserve_brightness and network.model.has_refraction):
            _check(network, spectrum, args)
            return network, notes
        notes.append("No pretrained network conserves brightness, so this is a fit without one.")
    return model_for(spectrum, case, **options.model_options(filled)), notes


def _describe(case: str | None, conserves: bool) -> str:
    return f"case {case} with brightness conserved" if conserves else f"case {case}"


def _check(network: Network, spectrum: Spectrum, args: Namespace) -> None:
    if args.prior or args.conserve_brightness not in (None, network.model.conserve_brightness):
        raise ValueError("A network brings its own priors and refraction: to change them, add --network none")
    if args.case not in (None, network.model.name):
        raise ValueError(f"--case {args.case} is not allowed: this network is for case {network.model.name}")
    if problem := network.channel_mismatch(spectrum.freq_mhz):
        raise ValueError(
            f"{problem}. Train one for it with `g21dash train --like FILE`, or fit it with --network none, "
            "or with `g21dash fit`."
        )


def run(args: Namespace) -> None:
    spectrum = options.read(args.file, args)
    using, notes = _using(spectrum, args)
    recovery = recover(spectrum, using, args.hours)
    output.note(*spectrum.notes, *notes)
    if spectrum.sigma_k is None:
        output.note(f"The noise is the radiometer's after {float(args.hours or recorded_hours(spectrum)):g} h.")
    if args.mcmc:
        with output.progress() as report:
            recovery = recovery.run_chain(args.seed, report)
    if args.json:
        output.as_json(recovery.to_dict())
        return
    output.verdict(recovery.trusted, recovery.reason)
    answers = recovery.answers
    rows = ([name, *(str(answer.parameters[name]) for answer in answers.values())] for name in recovery.parameters)
    output.table(["Value (68% interval)", *answers], rows)
    for method, answer in answers.items():
        print(f"{method} ({answer.seconds:.3f} s): {answer.note}")

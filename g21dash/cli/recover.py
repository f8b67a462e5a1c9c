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


def _using(spectrum: Spectrum, args: Namespace) -> Network | ForwardModel:
    case = args.case or options.DEFAULT_CASE
    if args.network == "none":
        return model_for(spectrum, case, **options.model_options(args))
    if args.prior or args.conserve_brightness:
        raise ValueError("A network brings its own priors and refraction: to change them, add --network none")
    name = args.network or case
    network = Network.pretrained(name) if name in PRETRAINED or not args.network else Network.load(name)
    if args.case not in (None, network.model.name):
        raise ValueError(f"--case {args.case} is not allowed: this network is for case {network.model.name}")
    if problem := network.channel_mismatch(spectrum.freq_mhz):
        raise ValueError(
            f"{problem}. Train one for it with `g21dash train --like FILE`, or fit it with --network none, "
            "or with `g21dash fit`."
        )
    return network


def run(args: Namespace) -> None:
    spectrum = options.read(args.file, args)
    recovery = recover(spectrum, _using(spectrum, args), args.hours)
    output.note(*spectrum.notes)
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

from g21dash.physics.forward import ForwardModel

__all__ = ["ForwardModel"]

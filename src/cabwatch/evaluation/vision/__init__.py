"""How well the networks see: on labelled stills, and through the whole pipeline on labelled video."""

# Snakemake applies this profile by itself, and looks for it only beside the Snakefile.
# A killed run leaves half-written files behind. The next one should just redo them.
rerun-incomplete: true
# The jobs are short, and starting a solver before each would cost more than it saves.
scheduler: greedy

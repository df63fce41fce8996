library_sources += files('condition.c', 'drivers.c', 'exponents.c', 'inputs.c', 'passes.c', 'random.c', 'refine.c',
                         'residuals.c', 'retry.c', 'scaling.c', 'sketch.c', 'vectors.c', 'walk.c')
library_sources += files('bound.c', 'mixed.c', 'stages.c', 'survey.c')
library_sources += files('lstsq.c', 'lstsq_check.c', 'rank.c')
library_sources += files('definite.c')

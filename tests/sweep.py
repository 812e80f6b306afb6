import optuna_meta
CLASSES = [getattr(optuna_meta, name) for name in optuna_meta.__all__]

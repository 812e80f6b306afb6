import optuna
from hypothesis import HealthCheck, settings

optuna.logging.set_verbosity(optuna.logging.ERROR)
settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

import optuna
from hypothesis import HealthCheck, Phase, settings

optuna.logging.set_verbosity(optuna.logging.ERROR)
settings.register_profile(
    "seeded",
    derandomize=True,
    phases=[Phase.generate],  # shrinking whole studies takes minutes
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

"""Measures the CNN objectives against a plain DataLoader loop, and tunes LeNet-5 on MNIST."""

import argparse
import gzip
import tarfile
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
import optuna
import torch
from torch import nn
from torch.nn import functional
from torch.utils.data import DataLoader, Subset
from torchvision import datasets, transforms

from optuna_meta.objectives import CNNObjective, LeNetObjective, data_folder, make_objective
from optuna_meta.objectives.cnn.plan import Plan
from optuna_meta.objectives.cnn.training import Training, choose_hardware

COMMON = {"learning_rate": 1e-3, "batch_size": 64, "weight_decay": 1e-4}
# For each objective: its epochs, and a setting near the middle of its space.
CASES = {
    "cnn:two_conv": (5, COMMON),
    "cnn:lenet": (2, COMMON | {"units": 512, "dropout": 0.3}),
    "cnn:architecture": (
        1,
        {"conv_layers": 2, "kernel_1": 4, "filters_1": 64, "kernel_2": 3, "filters_2": 96}
        | {"dense_layers": 1, "units_1": 512},
    ),
    "cnn:deep:flowers_64": (
        4,
        COMMON
        | {"learning_rate": 3e-4}
        | {f"units_{i}": 512 for i in range(1, 5)}
        | {f"dropout_{i}": 0.2 for i in range(1, 5)},
    ),
}


def plain_dataset(name: str, scratch: Path) -> datasets.VisionDataset:
    if name.endswith("flowers_64"):
        with tarfile.open(data_folder() / "flowers/flower_photos_64.tar.gz") as archive:
            archive.extractall(scratch)
        transform = transforms.Compose([transforms.Resize(32), transforms.ToTensor()])
        return datasets.ImageFolder(scratch / "flower_photos", transform)
    (scratch / "MNIST/raw").mkdir(parents=True)
    for path in (data_folder() / "MNIST/raw").glob("*.gz"):
        (scratch / "MNIST/raw" / path.stem).write_bytes(gzip.decompress(path.read_bytes()))
    return datasets.MNIST(scratch, transform=transforms.ToTensor())


class PlainTraining:
    """The tutorial's loop, on the same layers and first weights as a `Training`."""

    def __init__(self, plan: Plan, dataset: datasets.VisionDataset, twin: Training) -> None:
        weighted = (layer for layer in twin.network if isinstance(layer, nn.Conv2d | nn.Linear))

        def copied() -> nn.Module:
            ours = next(weighted)
            if isinstance(ours, nn.Linear):
                layer = nn.Linear(ours.in_features, ours.out_features)
            else:
                shape = (ours.in_channels, ours.out_channels, ours.kernel_size)
                layer = nn.Conv2d(*shape, padding=ours.padding)
            layer.load_state_dict(ours.state_dict())
            return layer

        self.network = nn.Sequential()
        for _ in plan.convolutions:
            self.network.extend([copied(), nn.ReLU(), nn.MaxPool2d(2)])
        self.network.append(nn.Flatten())
        for dense in plan.dense:
            self.network.extend([copied(), nn.ReLU(), nn.Dropout(dense.dropout)])
        self.network.append(copied())
        self.plan, self.dataset = plan, dataset
        self.optimizer = torch.optim.Adam(
            self.network.parameters(), plan.learning_rate, weight_decay=plan.weight_decay
        )
        self.schedule = torch.optim.lr_scheduler.StepLR(
            self.optimizer, 100, plan.decay_per_100_steps
        )

    def train_epoch(self, rows: np.ndarray) -> None:
        self.network.train()
        loader = DataLoader(Subset(self.dataset, rows), self.plan.batch_size, shuffle=True)
        for images, labels in loader:
            self.optimizer.zero_grad()
            logits = self.network(images)
            if self.plan.loss == "mse":
                wanted = functional.one_hot(labels, logits.shape[1]).float()
                functional.mse_loss(logits.softmax(1), wanted).backward()
            else:
                functional.cross_entropy(logits, labels).backward()
            self.optimizer.step()
            self.schedule.step()

    @torch.no_grad()
    def accuracy(self, rows: np.ndarray) -> float:
        self.network.eval()
        loader = DataLoader(Subset(self.dataset, rows), 128)
        return sum(int((self.network(x).argmax(1) == y).sum()) for x, y in loader) / len(rows)


def start(objective: CNNObjective, plan: Plan, precision: str, seed: int) -> Training:
    return Training(plan, objective.images, choose_hardware("cpu", precision), seed)


def arithmetic_share(training: Training, rows: np.ndarray) -> float:
    """Profile some steps, and return the share spent in convolutions and matrix products."""
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CPU]) as profile:
        training.train_epoch(rows[:320])
    times = {event.key: event.self_cpu_time_total for event in profile.key_averages()}
    kernels = ("mkldnn_convolution", "convolution_backward", "mm", "addmm")
    return sum(times.get(f"aten::{kernel}", 0) for kernel in kernels) / sum(times.values())


def speed(name: str, seeds: int, scratch: Path) -> None:
    """Interleave the loops' epochs, and count the CPU time of training alone."""
    epochs, params = CASES[name]
    objective = make_objective(name)
    plan, rows = objective.plan(optuna.trial.FixedTrial(params)), objective.rows
    dataset = plain_dataset(name, scratch)
    rates, scores = defaultdict(list), defaultdict(list)
    for seed in range(seeds):
        torch.manual_seed(seed)
        loops = {kind: start(objective, plan, kind, seed) for kind in ("auto", "float32")}
        loops["plain"] = PlainTraining(plan, dataset, loops["float32"])
        accuracies = defaultdict(list)
        for _ in range(epochs):
            for kind, loop in loops.items():
                before = time.process_time()
                loop.train_epoch(rows.train)
                rates[kind].append(len(rows.train) / (time.process_time() - before))
                accuracies[kind].append(loop.accuracy(rows.validation))
        for kind in loops:
            scores[kind].append(100 * max(accuracies[kind]))
    for kind in loops:
        rate, ratio = np.median(rates[kind]), np.median(np.divide(rates[kind], rates["plain"]))
        print(
            f"{name} {kind}: {rate:.0f} images/s, {ratio:.2f}x; accuracy "
            f"{np.mean(scores[kind]):.1f} ({min(scores[kind]):.1f} to {max(scores[kind]):.1f})"
        )
    for kind in ("auto", "float32"):
        print(f"{name} {kind}: {arithmetic_share(loops[kind], rows.train):.0%} in arithmetic")


def tune(trials: int) -> None:
    """Search on short runs, then train the winner at the paper's length and test it once."""
    short = LeNetObjective(full=True, steps=300, data_share=0.2)
    study = optuna.create_study(
        direction=short.direction,
        sampler=optuna.samplers.TPESampler(seed=0),
        pruner=optuna.pruners.NopPruner(),
    )
    study.optimize(short, n_trials=trials)
    setting = short.plan(study.best_trial)
    print(f"best of {trials}: validation {study.best_value:.4f}, {study.best_params}, {setting}")
    print(f"test accuracy: {LeNetObjective(full=True).test_score(study.best_params):.4f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=["speed", "tune"])
    parser.add_argument("--objectives", nargs="+", choices=CASES, default=list(CASES))
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--trials", type=int, default=15)
    args = parser.parse_args()
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    torch.set_num_threads(1)
    if args.measure == "tune":
        tune(args.trials)
    else:
        for case in args.objectives:
            with tempfile.TemporaryDirectory() as folder:
                speed(case, args.seeds, Path(folder))

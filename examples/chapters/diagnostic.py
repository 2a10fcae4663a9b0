"""Diagnostic tests: the threshold example of Coolen's talk, then three ordered groups."""

from pathlib import Path

from impprob import npi


def show(figures: Path) -> None:
    test = npi.Diagnostic(
        healthy=[150, 205],
        diseased=[140, 180, 185, 188, 190, 203, 204, 230, 260, 280, 300, 305, 330, 344],
    )
    best = test.best_threshold(npi.ExpectedCorrect())
    print(test)
    print("NPI picks thresholds in", best.thresholds)
    print("Youden's index picks", test.best_threshold(npi.Youden()).thresholds)
    print("Sensitivity at 160:", test.sensitivity(160))
    print("Specificity at 160:", test.specificity(160))
    print("AUC:", test.auc())
    print(test.best_threshold(npi.JointSuccess(m=10, shares=(0.5, 0.6))))
    npi.plot.thresholds(best).figure.savefig(figures / "thresholds.png")
    npi.plot.roc(test).figure.savefig(figures / "roc.png")

    stages = npi.ThreeGroupDiagnostic(
        low=[11, 14, 15, 19, 22, 26], middle=[17, 24, 28, 30, 31, 36], high=[33, 38, 41, 45, 52]
    )
    print(stages)
    print(stages.best_thresholds())
    print("Volume under the ROC surface:", stages.volume())

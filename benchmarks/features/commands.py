"""The commands, each beside a script that reads the same files and makes the same library calls."""

from typing import NamedTuple

_PRELUDE = """
import voronet
def read(name):
    from voronet.io.tables import columns, open_table
    from voronet.io.tables.dataset import read_dataset
    with open_table(name) as table:
        rows = read_dataset(table, *columns.for_training(table, None, ()))
    return rows.values, rows.labels
"""
ENTRY_POINT = "from voronet.cli import main; main()"


class Command(NamedTuple):
    words: str  # {n} stands for the shape's number of prototypes, here and in `calls`
    calls: str
    shapes: tuple[str, ...] = ("small", "usual", "tenfold")  # unless shapes are named

    @property
    def script(self) -> str:
        return _PRELUDE + self.calls

    @property
    def files(self) -> list[str]:
        """Those that it reads."""
        return [word for word in self.words.split(" -o ")[0].split() if "." in word]


_ALL = ("small", "usual", "tenfold", "classes", "wide")
_COMPILE = "voronet.compile(*read('table.csv'), prepare=False)"
_SAMPLE = "rows = read('sample.csv'); voronet.compile(*rows, prepare=False)"

COMMANDS = {
    "cli-compile": Command("compile table.csv -o out.vnet", f"{_COMPILE}.save('out.vnet')", _ALL),
    "cli-compile-onnx": Command("compile table.csv -o out.onnx", f"{_COMPILE}.to_onnx('out.onnx')"),
    "cli-predict": Command(
        "predict model.vnet queries.csv -o out.csv",
        "voronet.load('model.vnet').predict(read('queries.csv')[0])",
        _ALL,
    ),
    "cli-predict-onnx": Command(
        "predict model.onnx queries.csv -o out.csv",
        "from voronet.export.onnx.runner import OnnxModel\n"
        "OnnxModel('model.onnx').predict(read('queries.csv')[0])",
    ),
    "cli-export": Command("export model.vnet -o out.h", "voronet.load('model.vnet').to_c('out.h')"),
    "cli-info": Command("info model.vnet", "print(voronet.load('model.vnet'))"),
    "cli-verify": Command(
        "verify model.vnet table.csv", "print(voronet.verify('model.vnet', *read('table.csv')))"
    ),
    "cli-plot": Command(
        "plot model.vnet table.csv -o out.png",
        "from voronet.plot import regions\n"
        "regions(voronet.load('model.vnet'), *read('table.csv')).savefig('out.png')",
        ("usual",),
    ),
    "cli-prototypes": Command(
        "compile table.csv --prototypes {n} -o out.vnet",
        "voronet.convert(voronet.LVQ({n}).fit(*read('table.csv'))).save('out.vnet')",
        ("usual",),
    ),
    "cli-minimize": Command(
        "compile sample.csv --minimize training -o out.vnet",
        f"{_SAMPLE}.minimize(*rows).save('out.vnet')",
        ("small",),
    ),
    "cli-fit": Command(
        "fit sample.csv -o out.vnet",
        "voronet.fit(*read('sample.csv')).save('out.vnet')",
        ("usual",),
    ),
    "cli-quantize": Command(
        "quantize table.csv --ignore label --codes {n} -o out.vnet",
        "from sklearn.cluster import KMeans\n"
        "voronet.convert(KMeans({n}).fit(read('table.csv')[0])).save('out.vnet')",
        ("usual",),
    ),
    "cli-frontier": Command("frontier sample.csv", f"{_SAMPLE}.frontier(*rows)", ("small",)),
}

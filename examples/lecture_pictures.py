"""Draw the pictures of docs/lectures.md, by running that page's snippets.

They go to the folder that you name, by default this one: `python examples/lecture_pictures.py docs/img`.
"""

import re
import sys
from pathlib import Path

from matplotlib import pyplot
from PIL import Image

page = (Path(__file__).parent.parent / "docs" / "lectures.md").read_text(encoding="utf-8")
folder, variables = Path(sys.argv[1] if len(sys.argv) > 1 else "."), {}
for snippet, name in re.findall(r"```python\n(.*?)```|\]\(img/(.*?)\)", page, re.DOTALL):
    if snippet:
        exec(snippet, variables)
    else:  # a picture shows the figure that was drawn last
        pyplot.savefig(folder / name, dpi=80)
        pyplot.close()
        Image.open(folder / name).convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE).save(folder / name)
        print("Wrote", folder / name)

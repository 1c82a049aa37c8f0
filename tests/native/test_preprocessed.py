from opbuild.native.cache import CompileCache
from opbuild.native.preprocessed import authors_words

SOURCE = """#include <type_traits>
#include "mine.h"
// in_comment
const char *text = "in_string \\" still_in_string", quote = '"';
#if 0
int in_dead_branch;
#endif
FROM_HEADER int kept;
"""


def test_only_live_code_of_the_author_counts(tmp_path, cache_folder):
    (tmp_path / "mine.h").write_text("#define FROM_HEADER volatile\n#define UNUSED never_used\n")
    (tmp_path / "main.cpp").write_text(SOURCE)
    built = CompileCache(cache_folder, tmp_path).compile(tmp_path / "main.cpp", ["-E"])
    words = " ".join(authors_words(built.path.read_text()))
    assert words == "const char text quote volatile int kept"

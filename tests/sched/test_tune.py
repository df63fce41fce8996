"""`tileflow tune`, and what becomes of the profile. What wins is never asserted."""
import json
import os
from pathlib import Path
from unittest import mock

from harness import BAD_INPUT, SYSTEM, main
from ranks_harness import RanksTest, ranks

GEMM = "gemm random:300 random:300 -o c.npy --workers 1"


class Tune(RanksTest):
    def setUp(self):
        super().setUp()
        self.enterContext(mock.patch.dict(os.environ, XDG_CONFIG_HOME=os.path.abspath("config"),
                                          TILEFLOW_PROFILE=""))

    def tune(self, line="gemm -n 300 --budget 1 --workers 1"):
        summary = self.succeed("tune " + line)
        self.path = Path(summary["profile"])
        return summary, json.loads(self.path.read_text())

    def plant(self, profile, **changes):
        """Saves the profile with one tuning, whose small tile shows in the number of tasks."""
        tuning = {**profile["tunings"][0], "options": {"tile": "30"}, **changes}
        self.path.write_text(json.dumps({**profile, "tunings": [tuning]}))

    def test_search_saves_and_merges(self):
        self.tune()
        summary, profile = self.tune("inverse -n 200,40000 --budget 4 --workers 2")
        self.assertEqual(self.path.parent, Path("config/tileflow").absolute())
        self.assertEqual([tuning["algorithm"] for tuning in profile["tunings"]], ["gemm", "inverse"])
        self.assertEqual(summary["beyond_budget"], ["inverse:40000"])
        self.assertGreaterEqual(summary["results"][0]["speedup"], 1)
        self.assertEqual(self.succeed("info")["profile"], str(self.path))

    def test_profile_is_used_where_it_applies(self):
        untuned = {more: self.succeed(f"{GEMM} {more}")["tasks"]
                   for more in ("", "--tile 30", "--panel 100", "--precision s", "--workers 2")}
        _, profile = self.tune()
        self.plant(profile, options={"tile": "30", "sched": "lws"})
        self.assertEqual(self.succeed(GEMM)["tasks"], untuned["--tile 30"])
        for more in "--panel 100", "--precision s", "--workers 2":
            self.assertEqual(self.succeed(f"{GEMM} {more}")["tasks"], untuned[more])
        self.plant(profile, n=1000)
        self.assertEqual(self.succeed(GEMM)["tasks"], untuned[""])

        # Only the first rank can see the file.
        self.plant(profile, ranks=2)
        words = ranks(1, GEMM + " --json") + [":"] + ranks(1, GEMM + " --json",
                                                           shell="export TILEFLOW_PROFILE=none")
        self.assertEqual(json.loads(self.mpirun(words).stdout)["tasks"],
                         self.succeed_on(2, GEMM + " --tile 30")["tasks"])

    def test_bad_profiles_are_ignored_with_a_notice(self):
        untuned = self.succeed(GEMM)["tasks"]
        _, profile = self.tune()
        for reason, spoil in [
                ("damaged", lambda: self.path.write_text(json.dumps(profile)[:-9])),
                ("version 1", lambda: self.plant({**profile, "version": 2})),
                ("another type of machine", lambda: self.plant({**profile, "machine": "other"})),
                ("damaged: --tile", lambda: self.plant(profile, options={"tile": "-3"})),
                ("damaged", lambda: self.plant(profile, precision="q")),
                ("sched is not valid", lambda: self.plant(
                    profile, options={"sched": "./policy.so"}))]:
            spoil()
            result = self.launch(GEMM + " --json")
            self.assertRegex(result.stderr, rf"\Atileflow: ignoring the profile .*{reason}.*\n\Z")
            self.assertEqual(json.loads(result.stdout)["tasks"], untuned)

    def test_across_ranks(self):
        summary = self.succeed_on(2, "tune lu -n 200 --budget 1 --workers 1")
        self.assertEqual(json.loads(Path(summary["profile"]).read_text())["tunings"][0]["ranks"], 2)

    def test_refusals(self):
        self.refuse(BAD_INPUT, "not one of lu, trsm", "tune nonesuch")
        self.refuse(BAD_INPUT, "chooses --tile itself", "tune --tile 8")
        self.refuse(BAD_INPUT, "--budget", "tune --budget 0")
        Path("config").write_text("not a folder")
        self.refuse(SYSTEM, "profile-", "tune")


main()

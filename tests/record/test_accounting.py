"""--accounting, in the summaries of the command."""
import os
import threading
from pathlib import Path

from harness import BAD_INPUT, main
from ranks_harness import RanksTest


def mock_package(before, after):
    """The first reader of the counter gets `before`, and later ones `after`."""
    zone = Path("powercap/intel-rapl:0")
    zone.mkdir(parents=True)
    for name, text in ("name", "package-0"), ("max_energy_range_uj", 10**7), ("after", after):
        (zone / name).write_text(f"{text}\n", encoding="utf-8")
    os.mkfifo(zone / "energy_uj")

    def serve():
        with open(zone / "energy_uj", "w", encoding="utf-8") as pipe:
            os.replace(zone / "after", zone / "energy_uj")
            pipe.write(f"{before}\n")
    threading.Thread(target=serve, daemon=True).start()


class Accounting(RanksTest):
    def test_a_tiny_level_misses_all_and_a_large_one_only_first_touches(self):
        summary = self.succeed("bench gemm -n 64 --rounds 1 --workers 1 --tile 32 "
                               "--cache-sizes 64,4M")
        account = summary["algorithms"][0]["sizes"][0]["accounting"]
        self.assertEqual(account, summary["accounting"])
        model = account["cache_model"]
        self.assertEqual(model["status"], "modelled")
        self.assertEqual(model["l1_miss_bytes"], model["accessed_bytes"])
        # Three matrices, and at most a padded, packed copy of two.
        self.assertTrue(3 <= model["l2_miss_bytes"] / (64 * 64 * 8) < 6, model)
        self.assertLess(model["l2_miss_bytes"], model["accessed_bytes"])

    def test_each_phase_has_its_mode(self):
        model = self.succeed("inverse random:96 -o x.npy --tile 16 --workers 4 --group-size 2 "
                             "--cache-mode lu=L1S,L2P:forward=L1P,L2S --cache-sizes 4K,64K"
                             )["accounting"]["cache_model"]
        modes = {row["phase"]: row["mode"] for row in model["phases"]}
        self.assertEqual((modes["lu"], modes["forward"]), ("L1S,L2P", "L1P,L2S"))
        self.assertEqual((model["l1_bytes"], model["l2_bytes"]), (4096, 65536))
        self.assertEqual(sum(row["l2_miss_bytes"] for row in model["phases"]),
                         model["l2_miss_bytes"])

    def test_what_cannot_be_read_has_a_reason_and_no_figure(self):
        account = self.succeed("solve random:50 --powercap nowhere --cache-sizes 4K,64K"
                               )["accounting"]
        self.assertEqual(account["energy"], {
            "status": "not available", "reason": "cannot read nowhere: No such file or directory"})
        for counter in account["counters"].values():
            self.assertEqual(set(counter),
                             {"status", "count" if counter["status"] == "measured" else "reason"})

    def test_ranks_add_their_misses_and_share_their_node(self):
        mock_package(9_000_000, 1_000_000)
        summary = self.succeed_on(2, "lu random:129x128 --dist-block 16 --cache-sizes 4K,4M "
                                  "--powercap powercap")
        energy = summary["accounting"]["energy"]
        self.assertEqual(energy["joules"], 2)
        self.assertAlmostEqual(energy["gflops_per_watt"], summary["gflops"] * summary["seconds"] / 2)
        self.assertGreaterEqual(summary["accounting"]["cache_model"]["l2_miss_bytes"], 129 * 128 * 8)

    def test_bad_sizes(self):
        for sizes in "4K", "4K,", "1,64K", "4X,64K", "4K,64K,0", "-4K,64K", "4K,99999999999999999G":
            self.refuse(BAD_INPUT, "is not L1,L2", f"solve random:9 --cache-sizes={sizes}")


main()

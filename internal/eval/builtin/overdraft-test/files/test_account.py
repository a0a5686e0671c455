import unittest

from account import withdraw


class WithdrawTest(unittest.TestCase):
    def test_enough_money(self):
        self.assertEqual(withdraw(100, 30), 70)

    def test_overdraft(self):
        with self.assertRaises(ValueError):
            withdraw(20, 30)

"""The newsvendor: stock goods, then meet a demand that is seen only as far as the stock goes."""

import numpy as np

import olgame as og


@og.compiled
class Newsvendor(og.Game):
    horizon: int
    price: float = 2.0
    sales: float = og.state()
    totals: og.Vector = og.state()  # the loss of each fixed stock level

    turns = (
        og.Turn("learner", "act", plays="stock"),
        og.Turn("nature", "respond", sees=["stock"], plays="demand"),
        og.Turn("learner", "update", sees=["sales"]),
    )

    def spaces(self):
        unit = og.spaces.Interval(0, 1)
        return {"stock": unit, "demand": unit, "sales": unit}

    def reset(self):
        self.totals = np.zeros(11)

    def settle(self, stock, demand):
        levels = np.linspace(0, 1, 11)
        self.totals += levels - self.price * np.minimum(levels, demand)
        self.sales = min(stock, demand)
        return stock - self.price * self.sales

    def best_loss(self):
        return self.totals.min()


@og.compiled
class Restock(Newsvendor.Learner):
    """Gradient descent: the slope needs only whether the stock sold out."""

    stock: float = og.state(0.5)

    def act(self):
        return self.stock

    def update(self, sales):
        slope = 1 - self.game.price * (sales == self.stock)
        self.stock = min(max(self.stock - slope / np.sqrt(self.game.horizon), 0.0), 1.0)


if __name__ == "__main__":
    print(og.attack(Newsvendor(horizon=100), Restock()))

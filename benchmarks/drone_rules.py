"""Two short rules that steer the drones of drone-offloading, and place tasks as greedy does."""

import numpy as np

import edgelark


class Centre(edgelark.Agent):
    """Flies each drone to the mean position of the users that it serves, or else of all."""

    tick_s = 1.0

    def on_task(self, task, view):
        return view.cheapest(task)

    def on_tick(self, view):
        moves = []
        for drone in view.stations:
            own = [user for user in view.devices if user.connected and user.station == drone.name]
            goal_m = np.mean([user.position_m for user in own or view.devices], axis=0)
            moves.append(edgelark.Move(drone, tuple(goal_m)))
        return moves


class Cover(Centre):
    """Picks in turn the point of a grid that reaches most new users. The nearest drone goes."""

    def __init__(self, reach_m=20.0, grid_m=2.0):
        self.reach_m, self.grid_m = reach_m, grid_m

    def on_start(self, view):
        users_m = np.array([user.position_m for user in view.devices])
        axis_m = np.arange(0, users_m.max(), self.grid_m)
        points_m = np.stack(np.meshgrid(axis_m, axis_m), -1).reshape(-1, 2)
        reached = np.linalg.norm(points_m[:, None] - users_m, axis=-1) < self.reach_m
        free, moves = list(view.stations), []
        while free:
            best = reached.sum(axis=1).argmax()
            reached &= ~reached[best]
            free.sort(key=lambda drone: -np.linalg.norm(drone.position_m - points_m[best]))
            moves.append(edgelark.Move(free.pop(), tuple(points_m[best])))
        return moves

    def on_tick(self, view):
        return None

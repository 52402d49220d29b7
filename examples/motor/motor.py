"""A DC motor under a PID position loop: a one-radian step, then a load. Standard library only."""

R, L, K = 2.0, 0.004, 0.05  # winding resistance in Ω, inductance in H, torque constant in N·m/A
J, B = 2e-4, 1e-4  # inertia in kg·m², viscous friction in N·m·s
SUPPLY = 12.0  # V
LOAD, LOAD_AT, END = 0.03, 0.6, 1.2  # N·m, s, s
PERIOD, SUBSTEPS = 0.001, 4  # the controller runs at 1 kHz, and acts one period late
FILTER = 0.004  # s, on the derivative


def simulate(kp, ki, kd):
    """The shaft's angle and the drive voltage at each period."""
    angle = speed = current = integral = slope = last = volts = 0.0
    angles, drive, dt = [], [], PERIOD / SUBSTEPS
    for step in range(round(END / PERIOD)):
        error = 1 - angle
        slope += ((angle - last) / PERIOD - slope) * PERIOD / FILTER
        wanted, last = kp * error + integral - kd * slope, angle
        if abs(wanted) < SUPPLY:  # no wind-up while the drive is saturated
            integral += ki * error * PERIOD
        load = LOAD if step * PERIOD >= LOAD_AT else 0.0
        for _ in range(SUBSTEPS):
            current += (volts - R * current - K * speed) / L * dt
            speed += (K * current - B * speed - load) / J * dt
            angle += speed * dt
        volts = max(-SUPPLY, min(SUPPLY, wanted))
        angles.append(angle)
        drive.append(volts)
    return angles, drive


def response(kp, ki, kd):
    """The figures of the response, and the cost: tracking error, overshoot and drive effort."""
    angles, drive = simulate(kp, ki, kd)
    split = round(LOAD_AT / PERIOD)
    errors = [abs(1 - angle) for angle in angles]
    overshoot = max(0.0, max(angles[:split]) - 1)
    unsettled = max(step for step in range(split) if errors[step] > 0.02) + 1
    effort = sum(volts**2 for volts in drive) * PERIOD
    return {
        "cost": 10 * sum(errors) * PERIOD + 2 * overshoot + 0.02 * effort,
        "rise": PERIOD * sum(0.1 < a < 0.9 for a in angles[: _first(angles, 0.9)]),
        "overshoot": overshoot,
        "settling": unsettled * PERIOD if unsettled < split else None,
        "dip": max(errors[split:]),
    }


def _first(angles, level):
    return next((step for step, angle in enumerate(angles) if angle >= level), len(angles))

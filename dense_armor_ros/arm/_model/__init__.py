"""The model of the arm: its terms, their Kalman filter, the noise, and the physical model."""

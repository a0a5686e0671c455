package theme

import (
	"image/color"
	"math"
)

// The constants in this file define Björn Ottosson's Oklab and Okhsl colour
// spaces. Hues are in radians.

// oklch returns a colour, with less chroma if sRGB cannot show that much.
func oklch(l, c, h float64) color.Color {
	r, g, b := linearRGB(l, min(c, maxChroma(l, h)), h)
	return color.RGBA{R: encode(r), G: encode(g), B: encode(b), A: 0xff}
}

// okhsl returns a colour whose saturation runs from grey, through a chroma that
// is smooth across hues, to the edge of sRGB.
func okhsl(h, s, lightness float64) color.Color {
	const k1, k2, knee = 0.206, 0.03, 0.8
	l := (lightness*lightness + k1*lightness) / ((1 + k1) / (1 + k2) * (lightness + k2))
	if lightness == 0 || lightness == 1 || s == 0 {
		return oklch(l, 0, h)
	}
	low, mid, high := chromaStops(l, h)
	if s < knee {
		t := s / knee
		k := knee * low
		return oklch(l, t*k/(1-(1-k/mid)*t), h)
	}
	t := (s - knee) / (1 - knee)
	k := (1 - knee) * mid * mid / (knee * knee * low)
	return oklch(l, mid+t*k/(1-(1-k/(high-mid))*t), h)
}

// chromaStops returns the three chromas between which Okhsl interpolates.
func chromaStops(l, h float64) (low, mid, high float64) {
	b, a := math.Sincos(h)
	midS := 0.11516993 + 1/(7.44778970+4.15901240*b+
		a*(-2.19557347+1.75198401*b+a*(-2.13704948-10.02301043*b+a*(-4.24894561+5.38770819*b+4.69891013*a))))
	midT := 0.11239642 + 1/(1.61320320-0.68124379*b+
		a*(0.40370612+0.90148123*b+a*(-0.27087943+0.61223990*b+a*(0.00299215-0.45399568*b-0.14661872*a))))

	// The cusp is the most colourful point of a hue.
	saturation := largest(func(c float64) bool {
		r, g, b := linearRGB(1, c, h)
		return min(r, g, b) >= 0
	})
	red, green, blue := linearRGB(1, saturation, h)
	cuspL := math.Cbrt(1 / max(red, green, blue))

	high = maxChroma(l, h)
	scale := high / min(l*saturation, (1-l)*cuspL*saturation/(1-cuspL))
	mid = 0.9 * scale * math.Pow(math.Pow(l*midS, -4)+math.Pow((1-l)*midT, -4), -0.25)
	low = math.Pow(math.Pow(l*0.4, -2)+math.Pow((1-l)*0.8, -2), -0.5)
	return low, mid, high
}

func maxChroma(l, h float64) float64 {
	return largest(func(c float64) bool {
		r, g, b := linearRGB(l, c, h)
		return min(r, g, b) >= 0 && max(r, g, b) <= 1
	})
}

// largest finds by bisection the largest number from 0 to 1 that fits.
func largest(fits func(float64) bool) float64 {
	found := 0.0
	for step := 0.5; step > 1e-6; step /= 2 {
		if fits(found + step) {
			found += step
		}
	}
	return found
}

func linearRGB(lightness, c, h float64) (red, green, blue float64) {
	sin, cos := math.Sincos(h)
	a, b := c*cos, c*sin
	l := lightness + 0.3963377774*a + 0.2158037573*b
	m := lightness - 0.1055613458*a - 0.0638541728*b
	s := lightness - 0.0894841775*a - 1.2914855480*b
	l = l * l * l
	m = m * m * m
	s = s * s * s
	return 4.0767416621*l - 3.3077115913*m + 0.2309699292*s,
		-1.2684380046*l + 2.6097574011*m - 0.3413193965*s,
		-0.0041960863*l - 0.7034186147*m + 1.7076147010*s
}

// encode applies sRGB's transfer curve to a linear channel.
func encode(v float64) uint8 {
	if v <= 0.0031308 {
		v *= 12.92
	} else {
		v = 1.055*math.Pow(v, 1/2.4) - 0.055
	}
	return uint8(math.Round(255 * min(max(v, 0), 1)))
}
